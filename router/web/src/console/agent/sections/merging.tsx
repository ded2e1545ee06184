import type { Section, SectionProps } from "../../plugin";
import { useBodySchema } from "../../schema";
import { Choices } from "../../ui/fields";
import { SchemaFields } from "../../ui/SchemaFields";
import { DRAFT_ROUTE } from "../draft";

export default {
  title: "Messages during a reply",
  order: 60,
  fields: ["message_mode", "quiet_seconds"],
  effect: "publish",
  summary: (draft) => (draft.message_mode === "QUEUE" ? "Queue" : "Append"),
  View,
} satisfies Section;

function View({ draft, change }: SectionProps) {
  return (
    <>
      <Choices
        label="Message mode"
        value={draft.message_mode}
        onChange={(message_mode) => change({ message_mode })}
        choices={[
          { value: "QUEUE", title: "Queue", text: "They wait, and then get one further reply together." },
          {
            value: "APPEND",
            title: "Append",
            text: "They join the running reply, so a correction gives one right answer.",
          },
        ]}
      />
      <SchemaFields
        schema={useBodySchema("put", DRAFT_ROUTE)}
        names={["quiet_seconds"]}
        values={draft}
        onChange={change}
      />
    </>
  );
}
