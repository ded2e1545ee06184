// Inputs made from a schema.

import { useState } from "preact/hooks";
import { randomId } from "../../chat/transport";
import { inWords } from "../format";
import { readNumber } from "../numbers";
import type { Schema, Values } from "../schema";
import { Button } from "./Button";
import { Prose } from "./blocks";
import { Copy } from "./Copy";
import { Check, type Labelled, Select, Text, toggled } from "./fields";
import { NumberField } from "./NumberField";
import { Typed } from "./Typed";

const SECRET = /(token|secret|password|api_key)$/;
const OURS_TO_CHOOSE = /^identity_secret$/;

interface Props {
  schema: Schema;
  /** Left out, all of them. */
  names?: string[];
  values: Values;
  /** The secrets that the server holds. They are sent only if they are typed anew. */
  stored?: string[];
  /** In place of descriptions that speak of the API. */
  hints?: Record<string, string>;
  /** Gets the one field that changed. Undefined leaves it to the server's default. */
  onChange(changed: Values): void;
}

export function SchemaFields({ schema, names, values, stored = [], hints, onChange }: Props) {
  return (
    <div class="fields">
      {(names ?? Object.keys(schema.properties ?? {})).map((name) => {
        const field = schema.properties?.[name];
        if (!field) return null;
        const hint = hints?.[name] ?? field.description;
        const common = {
          label: inWords(name),
          hint: hint && <Prose text={hint} />,
          value: values[name],
          onChange: (value: unknown) => onChange({ [name]: value }),
        };
        if (SECRET.test(name))
          return (
            <Secret key={name} {...common} stored={stored.includes(name)} canGenerate={OURS_TO_CHOOSE.test(name)} />
          );
        return <Any key={name} {...common} schema={field} required={schema.required?.includes(name)} />;
      })}
    </div>
  );
}

function Any({ schema, required, ...field }: Labelled<unknown> & { schema: Schema; required?: boolean }) {
  const value = field.value === undefined ? schema.default : field.value;
  const nothing = schema.nullable ? null : undefined;
  const { type, items } = schema;
  const list = (value ?? []) as string[];
  const orNothing = (text: string) => field.onChange(text || nothing);
  const placeholder = schema.default == null ? undefined : `${schema.default}`;
  const typed = { ...field, required, placeholder };

  // Of several forms the first is the simple one. A value in another form is edited as JSON.
  const simple = schema.anyOf?.[0];
  if (simple && (value == null || simple.type === (Array.isArray(value) ? "array" : typeof value))) {
    return <Any {...field} schema={{ ...schema, ...simple, anyOf: undefined }} required={required} />;
  }
  if (type === "boolean") return <Check {...field} value={Boolean(value)} />;
  if (schema.enum) {
    const options = [...(schema.nullable ? [["", "Default"] as const] : []), ...schema.enum];
    return <Select {...field} value={`${value ?? ""}`} options={options} onChange={orNothing} />;
  }
  if (schema.format === "date-time") {
    const read = (text: string) => (text ? new Date(text).toISOString() : nothing);
    return <Typed {...typed} input={{ type: "datetime-local" }} read={read} write={localTime} />;
  }
  if (type === "string" && /^#[0-9a-f]{6}$/i.test(`${value}`) && `${schema.default}`.startsWith("#")) {
    return <Typed {...field} value={value} input={{ type: "color" }} read={String} write={String} />;
  }
  if (type === "string") {
    const rows = (schema.maxLength ?? 0) >= 1000 && !/URL$/.test(field.label) ? 2 : undefined;
    const onChange = (text: string) => field.onChange(text || (schema.nullable ? null : ""));
    return <Text {...field} value={`${value ?? ""}`} {...{ required, rows, onChange }} />;
  }
  if (type === "integer" || type === "number") {
    const range = { min: schema.minimum, max: schema.maximum, isWhole: type === "integer" };
    const onChange = (number?: number) => field.onChange(number ?? nothing);
    return <NumberField {...typed} {...range} value={(field.value ?? undefined) as number} onChange={onChange} />;
  }
  if (items?.enum) {
    const set = (name: string, on: boolean) => items.enum?.filter((it) => toggled(list, name, on).includes(it));
    return (
      <fieldset class="field">
        <legend>{field.label}</legend>
        <div class="row spaced">
          {items.enum.map((name) => (
            <Check label={inWords(name)} value={list.includes(name)} onChange={(on) => field.onChange(set(name, on))} />
          ))}
        </div>
        <p class="hint">{field.hint}</p>
      </fieldset>
    );
  }
  if (items?.type === "string" || items?.type === "integer") {
    const item = items.type === "string" ? String : readNumber;
    const read = (text: string) => text.split("\n").flatMap((line) => (line.trim() ? [item(line.trim())] : []));
    const write = (lines: unknown) => (lines as string[]).join("\n");
    return (
      <Typed
        {...typed}
        value={value}
        placeholder=""
        hint={<>{field.hint} One on each line.</>}
        read={read}
        write={write}
      />
    );
  }
  if (schema.properties && !schema.nullable) {
    const values = (value ?? {}) as Values;
    return (
      <fieldset class="field group">
        <legend>{field.label}</legend>
        <SchemaFields
          schema={schema}
          values={values}
          onChange={(changed) => field.onChange({ ...values, ...changed })}
        />
      </fieldset>
    );
  }
  const read = (text: string) => (text.trim() ? JSON.parse(text) : nothing);
  const write = (json: unknown) => JSON.stringify(json, null, 2);
  return <Typed {...typed} placeholder="" hint={<>{field.hint} As JSON.</>} read={read} write={write} />;
}

/** Undefined keeps the stored one, and null removes it. */
function Secret({
  stored,
  canGenerate,
  value,
  onChange,
  ...field
}: Labelled<unknown> & { stored: boolean; canGenerate: boolean }) {
  const [generated, setGenerated] = useState<string>();
  const generate = () => {
    const secret = randomId();
    setGenerated(secret);
    onChange(secret);
  };
  return (
    <div class="field">
      <Text
        {...field}
        type="password"
        autocomplete="new-password"
        placeholder={stored && value !== null ? "Stored. Type here to replace it." : ""}
        value={`${value ?? ""}`}
        onChange={(text) => onChange(text || undefined)}
      />
      {canGenerate && (
        <div class="row">
          <Button onClick={generate}>Generate one</Button>
        </div>
      )}
      {generated && generated === value && <Copy label="Copy it now: it is not shown after saving" value={generated} />}
      {stored && (
        <Check
          label={`Remove the stored ${field.label.replace(/^[A-Z](?![A-Z])/, (letter) => letter.toLowerCase())}`}
          value={value === null}
          onChange={(on) => onChange(on ? null : undefined)}
        />
      )}
    </div>
  );
}

function localTime(iso: unknown): string {
  const time = new Date(iso as string);
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}
