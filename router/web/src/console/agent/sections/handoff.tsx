import type { OutHandoffSettings as Settings } from "../../../server";
import type { Section, SectionProps } from "../../plugin";
import { useBodySchema } from "../../schema";
import { Check, Select } from "../../ui/fields";
import { ListField } from "../../ui/ListField";
import { SchemaFields } from "../../ui/SchemaFields";
import { DRAFT_ROUTE, withEntry } from "../draft";
import "../../contacts/contacts.css";

const DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
const keyOf = (day: string) => day.slice(0, 3).toLowerCase();
const OFFICE_HOURS = Object.fromEntries(DAYS.slice(0, 5).map((day) => [keyOf(day), ["09:00-17:00"]]));

export default {
  title: "Handoff",
  order: 54,
  fields: ["handoff"],
  effect: "publish",
  summary: ({ handoff }) => (handoff ? (handoff.hours ? "In service hours" : "At all hours") : "Off"),
  View,
} satisfies Section;

function View({ draft: { handoff }, change }: SectionProps) {
  const timezone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const blank = { instructions: "", wait_minutes: 10, hours: null, closed_on: [], timezone };
  return (
    <>
      <Check
        label="Let the agent fetch a person"
        hint="When nobody can answer, a follow-up stays on the desk, and the contact can leave an address. The staff can take over even while this is off."
        value={!!handoff}
        onChange={(on) => change({ handoff: on ? blank : null })}
      />
      {handoff && <Fields settings={handoff} set={(fields) => change({ handoff: { ...handoff, ...fields } })} />}
    </>
  );
}

function Fields({ settings, set }: { settings: Settings; set(fields: Partial<Settings>): void }) {
  const schema = useBodySchema("put", DRAFT_ROUTE).properties?.handoff ?? {};
  const { hours } = settings;
  return (
    <>
      <SchemaFields schema={schema} names={["instructions", "wait_minutes"]} values={settings} onChange={set} />
      <Check
        label="Only in service hours"
        value={!!hours}
        onChange={(on) => set({ hours: on ? OFFICE_HOURS : null })}
      />
      {hours && (
        <div class="days">
          {DAYS.map((day) => (
            <ListField
              key={day}
              label={day}
              placeholder="Closed"
              value={hours[keyOf(day)] ?? []}
              onChange={(spans) => set({ hours: withEntry(hours, keyOf(day), spans.length ? spans : undefined) })}
            />
          ))}
        </div>
      )}
      <ListField
        label="Holidays"
        placeholder="2030-12-25, 2030-12-26"
        value={settings.closed_on}
        onChange={(closed_on) => set({ closed_on })}
      />
      <Select
        label="Time zone"
        options={Intl.supportedValuesOf("timeZone")}
        value={settings.timezone}
        onChange={(timezone) => set({ timezone })}
      />
    </>
  );
}
