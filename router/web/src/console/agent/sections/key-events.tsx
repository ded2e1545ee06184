import type { Section, SectionProps } from "../../plugin";
import { Check, Text } from "../../ui/fields";
import { ListField } from "../../ui/ListField";

export default {
  title: "Key events",
  order: 52,
  fields: ["key_events"],
  effect: "publish",
  summary: ({ key_events }) => (key_events ? key_events.types.join(", ") || "On" : "Off"),
  View,
} satisfies Section;

function View({ draft: { key_events: settings }, change }: SectionProps) {
  return (
    <>
      <Check
        label="Keep a contact's key events across sessions"
        hint="The agent opens and updates them, and knows the unresolved ones in each private conversation."
        value={!!settings}
        onChange={(on) => change({ key_events: on ? { types: [], instructions: "" } : null })}
      />
      {settings && (
        <>
          <ListField
            label="Types"
            placeholder="Any, or such as: complaint, return, repair"
            value={settings.types}
            onChange={(types) => change({ key_events: { ...settings, types } })}
          />
          <Text
            label="What deserves a key event"
            rows={2}
            maxLength={4000}
            value={settings.instructions}
            onChange={(instructions) => change({ key_events: { ...settings, instructions } })}
          />
        </>
      )}
    </>
  );
}
