import { inWords } from "../../format";
import type { Section, SectionProps } from "../../plugin";
import { useModelOptions } from "../../profiles/profile";
import { useBodySchema } from "../../schema";
import { Select } from "../../ui/fields";
import { SchemaFields } from "../../ui/SchemaFields";
import { DRAFT_ROUTE } from "../draft";

export default {
  title: "Attachments",
  order: 70,
  fields: ["inputs", "transcription_profile"],
  effect: "publish",
  summary: (draft) => inWords(draft.inputs.join(", ") || "none"),
  View,
} satisfies Section;

function View({ draft, change }: SectionProps) {
  return (
    <>
      <SchemaFields schema={useBodySchema("put", DRAFT_ROUTE)} names={["inputs"]} values={draft} onChange={change} />
      <Select
        label="Transcription profile"
        hint="Turns voice messages into text where the model cannot hear them."
        options={[["", "None"], ...useModelOptions()]}
        value={draft.transcription_profile ?? ""}
        onChange={(name) => change({ transcription_profile: name || null })}
      />
    </>
  );
}
