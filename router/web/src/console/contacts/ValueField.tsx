import { type Labelled, Select, Text } from "../ui/fields";
import { NumberField } from "../ui/NumberField";
import { Typed } from "../ui/Typed";
import type { Definition, Value } from "./contact";

const NOT_SET = ["", "Not set"] as const;

/** The input that suits an attribute's type. Empty is null. */
export function ValueField({ definition, ...field }: Labelled<Value | null> & { definition: Definition }) {
  const { label, hint, value, onChange } = field;
  const shown = { label, hint, value: `${value ?? ""}` };
  const asText = (text: string) => onChange(text || null);
  if (definition.type === "boolean") {
    const options = [NOT_SET, ["true", "Yes"], ["false", "No"]] as const;
    return <Select {...shown} options={options} onChange={(text) => onChange(text ? text === "true" : null)} />;
  }
  if (definition.choices.length)
    return <Select {...shown} options={[NOT_SET, ...definition.choices]} onChange={asText} />;
  if (definition.type === "text") return <Text {...shown} maxLength={1000} onChange={asText} />;
  if (definition.type === "number") {
    const number = (value ?? undefined) as number | undefined;
    return <NumberField {...shown} value={number} onChange={(typed) => onChange(typed ?? null)} />;
  }
  return <Typed {...field} input={{ type: definition.type }} read={(text) => text || null} write={String} />;
}
