import type { Section, SectionProps } from "../../plugin";
import { useProfileOptions } from "../../profiles/profile";
import { Select } from "../../ui/fields";

export default {
  title: "Model",
  order: 20,
  fields: ["profile", "fallback_profile"],
  effect: "publish",
  View,
} satisfies Section;

function View({ draft, change }: SectionProps) {
  const options = useProfileOptions();
  return (
    <div class="fields">
      <Select
        label="Profile"
        hint={
          <>
            Add more under <a href="#/profiles">Profiles</a>.
          </>
        }
        options={options}
        value={draft.profile}
        onChange={(profile) => change({ profile })}
      />
      <Select
        label="Fallback"
        hint="Answers when the first one fails."
        options={[["", "None"], ...options]}
        value={draft.fallback_profile ?? ""}
        onChange={(name) => change({ fallback_profile: name || null })}
      />
    </div>
  );
}
