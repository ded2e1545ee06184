import type { Pinnable, OutRule as Rule } from "../../../server";
import type { Section, SectionProps } from "../../plugin";
import { Button } from "../../ui/Button";
import { Badge, Loaded } from "../../ui/blocks";
import { Check, Select, Text } from "../../ui/fields";
import { NumberField } from "../../ui/NumberField";
import { FREE, withTool } from "../draft";
import { EachTool, type ToolFormProps, type ToolProps, useFields } from "../EachTool";

export default {
  title: "Rules on tools",
  order: 33,
  fields: ["actions"],
  effect: "publish",
  View,
} satisfies Section;

function View(props: SectionProps) {
  return (
    <>
      <p class="muted">
        The server holds a tool's call until its rule lets it run, whatever the model has been talked into.
      </p>
      <EachTool {...props} field="actions" noun="rule" Summary={Summary} Form={Form} />
    </>
  );
}

function Summary({ source, tool, draft }: ToolProps) {
  const rule = draft.actions[source]?.[tool];
  const parts = [rule?.confirm && "Confirmation", rule?.approve && "Approval", rule?.limit && "Limit"].filter(Boolean);
  if (parts.length) return parts.map((part) => [<Badge tone="accent">{part}</Badge>, " "]);
  return <Badge>{rule ? "Runs freely" : "No rule"}</Badge>;
}

function Form({ source, tool, parameters, draft, change }: ToolFormProps) {
  const rule = draft.actions[source]?.[tool];
  const set = (fields: Partial<Rule>) =>
    change({ actions: withTool(draft.actions, source, tool, { ...FREE, ...rule, ...fields }) });
  return (
    <Loaded from={useFields({ tool, parameters })}>
      {(fields) => {
        const part = { rule: rule ?? FREE, fields, set };
        return (
          <>
            <Confirmation {...part} />
            <Approval {...part} />
            <Limit {...part} />
            {!rule && (
              <div class="row">
                <Button onClick={() => set({})}>Let it run freely</Button>
                <span class="hint">Publishing then no longer points it out.</span>
              </div>
            )}
          </>
        );
      }}
    </Loaded>
  );
}

interface PartProps {
  rule: Rule;
  fields: Pinnable[];
  set(fields: Partial<Rule>): void;
}

function Confirmation({ rule: { confirm }, fields, set }: PartProps) {
  const names = fields.map(({ path }) => `{${path}}`).join(" ");
  return (
    <>
      <Check label="The contact must confirm each call" value={!!confirm} onChange={(on) => set({ confirm: on })} />
      {confirm && (
        <Text
          label="Question"
          hint={`Optional. ${names && `It may name ${names}. Each argument that the model set and it leaves out is listed below it.`}`}
          rows={1}
          maxLength={1000}
          value={confirm === true ? "" : confirm}
          onChange={(text) => set({ confirm: text.trim() ? text : true })}
        />
      )}
    </>
  );
}

function Approval({ rule: { approve }, fields, set }: PartProps) {
  const threshold = typeof approve === "object" ? approve : undefined;
  const possible = amounts(fields);
  const choose = (when: string) =>
    set({ approve: when === "above" ? { argument: possible[0] ?? "", above: 0 } : when === "always" });
  return (
    <>
      <Select
        label="The staff must approve"
        value={threshold ? "above" : approve ? "always" : "never"}
        onChange={choose}
        options={[
          ["never", "No call"],
          ["always", "Every call"],
          ...(possible.length || threshold ? [["above", "Above an amount"] as const] : []),
        ]}
      />
      {threshold && (
        <div class="columns">
          <Select
            label="Amount"
            options={possible}
            value={threshold.argument}
            onChange={(argument) => set({ approve: { ...threshold, argument } })}
          />
          <NumberField
            label="Above"
            hint="The customer's calls of the last 24 hours are added up."
            required
            min={0}
            value={threshold.above}
            onChange={(above) => set({ approve: { ...threshold, above: above as number } })}
          />
        </div>
      )}
    </>
  );
}

function Limit({ rule: { limit }, fields, set }: PartProps) {
  return (
    <>
      <Check
        label="Limit it for each customer"
        hint="A call beyond the limit is refused, whoever agrees. So is any call for a person who is not verified."
        value={!!limit}
        onChange={(on) => set({ limit: on ? { argument: null, at_most: 1, days: 30 } : null })}
      />
      {limit && (
        <div class="columns">
          <Select
            label="What counts"
            options={[["", "The number of calls"], ...amounts(fields).map((it) => [it, `The sum of ${it}`] as const)]}
            value={limit.argument ?? ""}
            onChange={(argument) => set({ limit: { ...limit, argument: argument || null } })}
          />
          <NumberField
            label="At most"
            required
            min={0}
            value={limit.at_most}
            onChange={(most) => set({ limit: { ...limit, at_most: most as number } })}
          />
          <NumberField
            label="Within days"
            required
            min={0.001}
            max={3660}
            value={limit.days}
            onChange={(days) => set({ limit: { ...limit, days: days as number } })}
          />
        </div>
      )}
    </>
  );
}

/** The fields that may hold an amount, the likeliest first. Some APIs take one as text. */
function amounts(fields: Pinnable[]): string[] {
  const of = (type?: string) => fields.filter(({ types }) => (type ? types.includes(type) : !types.length));
  return [...new Set(["number", "integer", undefined, "string"].flatMap(of).map(({ path }) => path))];
}
