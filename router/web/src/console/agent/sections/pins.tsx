import { useState } from "preact/hooks";
import type { OutPin as Pin, Pinnable } from "../../../server";
import { typed } from "../../http/api";
import type { Section, SectionProps } from "../../plugin";
import { Badge, Loaded } from "../../ui/blocks";
import { Select, Text } from "../../ui/fields";
import { withEntry, withTool } from "../draft";
import { EachTool, type ToolFormProps, type ToolProps, useFields } from "../EachTool";

type Pins = Record<string, Pin>;

export default {
  title: "Pinned arguments",
  order: 34,
  fields: ["pins"],
  effect: "publish",
  View,
} satisfies Section;

function View(props: SectionProps) {
  return (
    <>
      <p class="muted">
        The model neither sees nor sets a pinned argument. Pin the customer's id to the verified user, and nobody can
        talk the agent into fetching another's order.
      </p>
      <EachTool {...props} field="pins" noun="pins" Summary={Summary} Form={Arguments} />
    </>
  );
}

function setPins({ source, tool, draft, change }: ToolProps, pins: Pins): void {
  change({ pins: withTool(draft.pins, source, tool, Object.keys(pins).length ? pins : undefined) });
}

function Summary({ source, tool, draft }: ToolProps) {
  const pinned = Object.values(draft.pins[source]?.[tool] ?? {}).filter(({ model }) => !model);
  return pinned.length ? <Badge tone="accent">{pinned.length} pinned</Badge> : null;
}

function Arguments({ parameters, ...props }: ToolFormProps) {
  const ofSource = props.draft.pins[props.source] ?? {};
  const pins = ofSource[props.tool] ?? {};
  return (
    <Loaded from={useFields({ tool: props.tool, parameters, pins: ofSource })}>
      {(found) => {
        const fields = new Map(found.map((field) => [field.path, field]));
        const names = [...new Set([...fields.keys(), ...Object.keys(pins)])];
        if (!names.length) return <p class="muted">It has no arguments.</p>;
        return names.map((name) => (
          <PinFields
            key={name}
            label={fields.has(name) ? name : `${name} (the tool does not list it)`}
            field={fields.get(name)}
            attributes={Object.keys(props.draft.attributes ?? {})}
            pin={pins[name]}
            onChange={(pin) => setPins(props, withEntry(pins, name, pin))}
          />
        ));
      }}
    </Loaded>
  );
}

interface PinProps {
  label: string;
  field?: Pinnable;
  attributes: string[];
  pin?: Pin;
  onChange(pin?: Pin): void;
}

const NOTHING: Pin = { constant: null, verified: null, model: null };

function PinFields({ label, field, attributes, pin, onChange }: PinProps) {
  const [text, setText] = useState("");
  const accepts = field && { type: field.types };
  const constant = (entered: string): Pin => ({
    ...NOTHING,
    constant: (typed(entered, accepts) ?? entered) as Pin["constant"],
  });
  const saved = typeof pin?.constant === "string" ? pin.constant : JSON.stringify(pin?.constant);
  const chosen = pin ? (pin.verified ?? (pin.model ? "model" : "constant")) : "";
  const choose = (value: string) => {
    if (value === "constant") onChange(constant(text));
    else if (value === "model") onChange({ ...NOTHING, model: true });
    else onChange(value ? { ...NOTHING, verified: value } : undefined);
  };
  const { verified, unsafe } = (!pin && field) || {};
  const withoutPin = verified ? "Pinned, like the argument of the same name" : unsafe && "Not decided yet";
  const hint = unsafe
    ? `It ${unsafe}. Choose what fills it before you publish.`
    : (pin?.verified || verified) && "Where that is not known, and in groups, the agent does not have the tool.";
  return (
    <div class="columns">
      <Select
        label={label}
        hint={hint}
        value={chosen}
        onChange={choose}
        options={[
          ["", withoutPin || (pin ? "No pin of its own" : "The model fills it in")],
          ["user", "The verified user"],
          ...attributes.map((name) => [`attributes.${name}`, `The verified attribute ${name}`] as const),
          ["constant", "A constant"],
          ...(withoutPin || pin?.model ? [["model", "The model fills it in, even with another's id"] as const] : []),
        ]}
      />
      {chosen === "constant" && pin && (
        <Text
          label={`Value of ${label}`}
          required
          value={JSON.stringify(constant(text).constant) === JSON.stringify(pin.constant) ? text : saved}
          onChange={(entered) => {
            setText(entered);
            onChange(constant(entered));
          }}
        />
      )}
    </div>
  );
}
