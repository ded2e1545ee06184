import { count } from "../../format";
import type { Section, SectionProps } from "../../plugin";
import { useBodySchema } from "../../schema";
import { SchemaFields } from "../../ui/SchemaFields";
import { DRAFT_ROUTE } from "../draft";

export default {
  title: "Limits",
  order: 90,
  fields: ["limits"],
  effect: "publish",
  summary: ({ limits }) => (limits.steps ? `${count(limits.steps, "step")} a turn` : ""),
  View,
} satisfies Section;

function View({ draft: { limits }, change }: SectionProps) {
  const schema = useBodySchema("put", DRAFT_ROUTE).properties?.limits ?? {};
  return (
    <SchemaFields
      schema={schema}
      values={limits}
      onChange={(changed) => change({ limits: { ...limits, ...changed } })}
    />
  );
}
