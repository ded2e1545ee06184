import type { Page } from "../plugin";
import { Profiles } from "../profiles/Profiles";
import { ICONS } from "../ui/Icon";

export default {
  path: "my-profiles",
  title: "My profiles",
  right: "chat",
  menu: { group: "Resources", order: 95, icon: ICONS.model },
  View: () => (
    <Profiles
      root="/api/me/profiles"
      title="My profiles"
      lead="The models of your own chats. Nobody else sees or uses them."
      whileEmpty="Then choose it below the input box of a chat."
      onceDeleted="The chats that used it stay, and need another profile."
    />
  ),
} satisfies Page;
