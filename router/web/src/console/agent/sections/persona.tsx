import { count } from "../../format";
import type { Section } from "../../plugin";
import { type Labelled, Text } from "../../ui/fields";

export default {
  title: "Persona",
  order: 10,
  fields: ["persona"],
  effect: "publish",
  View: ({ draft, change }) => (
    <div class="unlabelled">
      <Persona value={draft.persona} onChange={(persona) => change({ persona })} />
    </div>
  ),
} satisfies Section;

export function Persona(field: Pick<Labelled<string>, "value" | "onChange">) {
  const tokens = Math.ceil(new TextEncoder().encode(field.value).length / 3);
  const hint = `Who the agent is, what it knows and how it speaks. About ${count(tokens, "token")}.`;
  return <Text {...field} label="Persona" rows={8} hint={hint} placeholder="You answer questions about…" />;
}
