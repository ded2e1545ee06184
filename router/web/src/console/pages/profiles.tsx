import type { Page } from "../plugin";
import { Profiles } from "../profiles/Profiles";
import { ICONS } from "../ui/Icon";

export default {
  path: "profiles",
  title: "Profiles",
  right: "read",
  menu: { group: "Resources", order: 10, icon: ICONS.model },
  View: () => (
    <Profiles
      root="/api/profiles"
      title="Profiles"
      lead="The models that your agents answer with. Keys and prices take effect at once, all else when an agent is published."
      whileEmpty="Until then, agents can run on the built-in rehearsal profile, which only repeats what it is given."
      onceDeleted="Versions that used it can no longer be rolled back to."
    />
  ),
} satisfies Page;
