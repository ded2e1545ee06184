import type { Section, SectionProps } from "../../plugin";
import { Check } from "../../ui/fields";
import { ListField } from "../../ui/ListField";

export default {
  title: "Choices and cards",
  order: 56,
  fields: ["options"],
  effect: "publish",
  summary: ({ options }) => (options ? "On" : "Off"),
  View,
} satisfies Section;

function View({ draft: { options }, change }: SectionProps) {
  return (
    <>
      <Check
        label="Let the agent show choices and cards"
        hint="A channel that cannot show them gets them as text."
        value={!!options}
        onChange={(on) => change({ options: on ? { picture_hosts: [] } : null })}
      />
      {options && (
        <ListField
          label="Hosts of pictures"
          hint="A card's picture from any other host is left out."
          placeholder="shop.example, *.cdn.example"
          value={options.picture_hosts}
          onChange={(picture_hosts) => change({ options: { ...options, picture_hosts } })}
        />
      )}
    </>
  );
}
