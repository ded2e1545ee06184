import type { OutVerifier as Verifier } from "../../../server";
import type { Section, SectionProps } from "../../plugin";
import { useSchema } from "../../schema";
import { Button } from "../../ui/Button";
import { Badge, Loaded, Note } from "../../ui/blocks";
import { Check, Select, Text } from "../../ui/fields";
import { PairsField } from "../../ui/PairsField";
import { SchemaFields } from "../../ui/SchemaFields";
import { FREE, withEntry, withTool } from "../draft";
import { EachTool, type ToolFormProps, type ToolProps, useFields } from "../EachTool";

export default {
  title: "Verification in the chat",
  order: 51,
  fields: ["verification"],
  effect: "publish",
  summary: ({ verification }) => Object.values(verification).flatMap(Object.keys).join(", ") || "Off",
  View,
} satisfies Section;

function View(props: SectionProps) {
  return (
    <>
      <p class="muted">
        A tool of yours, such as the check of a one-time code, can verify a guest. Only its answer counts, and never the
        model's words. The guest then gets the tools with verified pins.
      </p>
      <EachTool {...props} field="verification" noun="verification" Summary={Summary} Form={Form} />
    </>
  );
}

function Summary({ source, tool, draft }: ToolProps) {
  return draft.verification[source]?.[tool] ? <Badge tone="accent">Verifies</Badge> : null;
}

function Form({ source, tool, parameters, draft, change }: ToolFormProps) {
  const [verifier, rule] = [draft.verification[source]?.[tool], draft.actions[source]?.[tool]];
  const put = (next?: Partial<Verifier>) =>
    change({ verification: withTool(draft.verification, source, tool, next as Verifier | undefined) });
  const free = () => change({ actions: withTool(draft.actions, source, tool, FREE) });
  return (
    <Loaded from={useFields({ tool, parameters })}>
      {(fields) => (
        <>
          <Check
            label={`The answer of ${tool} verifies the person`}
            value={!!verifier}
            onChange={(on) => put(on ? { claim: "", success: { ok: true }, sets: {} } : undefined)}
          />
          {verifier && (rule?.confirm || rule?.approve || rule?.limit) && (
            <Note tone="warn">
              <div class="row apart">
                It must answer at once, so its rule may not hold it. <Button onClick={free}>Clear its rule</Button>
              </div>
            </Note>
          )}
          {verifier && (
            <Fields
              verifier={verifier}
              paths={fields.map(({ path }) => path)}
              attributes={Object.keys(draft.attributes)}
              set={(changed) => put({ ...verifier, ...changed })}
            />
          )}
        </>
      )}
    </Loaded>
  );
}

interface FieldsProps {
  verifier: Verifier;
  /** Of the tool's arguments. */
  paths: string[];
  attributes: string[];
  set(changed: Partial<Verifier>): void;
}

function Fields({ verifier, paths, attributes, set }: FieldsProps) {
  const { claim, success, sets } = verifier;
  const names = new Set(["user", ...attributes.map((name) => `attributes.${name}`), ...Object.keys(sets)]);
  return (
    <>
      <Select
        label="Argument that names the person"
        hint="Such as their email address. Attempts are counted by its value."
        required
        options={paths}
        value={claim}
        onChange={(claim) => set({ claim })}
      />
      <PairsField
        label="A right proof's answer has"
        hint="A field and its value on each line. Leave it empty only if a wrong proof is always an error."
        read={readValue}
        write={(value) => (readValue(`${value}`) === value ? `${value}` : `"${value}"`)}
        value={success}
        onChange={(success) => set({ success })}
      />
      <div class="columns">
        {[...names].map((name) => (
          <Text
            key={name}
            label={`Answer's field for the ${name.replace("attributes.", "attribute ")}`}
            placeholder={name === "user" ? "Such as customer.id" : "None"}
            required={name === "user" && !Object.keys(sets).length}
            value={sets[name] ?? ""}
            onChange={(path) => set({ sets: withEntry(sets, name, path.trim() || undefined) })}
          />
        ))}
      </div>
      <SchemaFields
        schema={useSchema("InVerifier")}
        names={["minutes", "attempts", "attempts_in_all"]}
        values={verifier}
        onChange={set}
      />
    </>
  );
}

/** As in JSON, but a text needs its quotes only where it would read as something else. */
function readValue(text: string): string | number | boolean {
  return /^(true|false|0|-?[1-9]\d{0,14})$/.test(text) ? JSON.parse(text) : text.replace(/^"(.*)"$/, "$1");
}
