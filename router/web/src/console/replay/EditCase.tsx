import { useState } from "preact/hooks";
import type { Case } from "../../server";
import { api, path } from "../api";
import { useModelOptions } from "../profiles/profile";
import { Button } from "../ui/Button";
import { Fold } from "../ui/blocks";
import { Dialog } from "../ui/Dialog";
import { Form } from "../ui/Form";
import { NewName, refuseTaken, Select, Text } from "../ui/fields";
import { ICONS } from "../ui/Icon";
import { CASE_SAVED, type CaseSettings, type Expectations } from "./replay";

const LISTS = [
  ["contains", "Contains", "One text a line. Capitals do not count."],
  ["does_not_contain", "Does not contain", "One text a line."],
  ["calls", "Calls", "One tool's name a line."],
  ["avoids", "Avoids", "One tool's name a line."],
  ["holds", "Holds", "Tools whose call must wait for a person, one a line."],
  ["runs", "Runs", "Tools whose call must get past its rule, one a line."],
  ["cites", "Cites", "One file name, title or link a line."],
] as const;
const EITHER_OR = [
  ["hands_off", "Handoff", "Hands off", "Does not hand off"],
  ["asks_confirmation", "Confirmation", "Is asked for", "Is not asked for"],
  ["asks_approval", "Approval", "Is asked for", "Is not asked for"],
] as const;
const ANSWERS = [
  ["confirms", "The contact's answer", "Confirms", "Says no"],
  ["approves", "The staff's decision", "Approve", "Decline"],
] as const;
const asBoolean = (value: string) => (value ? value === "true" : undefined);

interface Props {
  agent: string;
  /** Left out for a new case. */
  old?: Case;
  taken?: string[];
  onClose(): void;
}

export function EditCase({ agent, old, taken = [], onClose }: Props) {
  const [name, setName] = useState(old?.name ?? "");
  const [settings, setSettings] = useState<CaseSettings>(old?.settings ?? { message: "" });
  const expect = settings.expect ?? {};
  const change = (fields: CaseSettings) => setSettings({ ...settings, ...fields });
  const changeExpect = (fields: Expectations) => change({ expect: { ...expect, ...fields } });
  const profiles = useModelOptions();
  const save = async () => {
    if (!old) refuseTaken(name, taken);
    const lists = LISTS.map(([field]) => [field, [expect[field] ?? []].flat().filter((line) => line.trim())]);
    const rubric = expect.rubric?.trim() || undefined;
    const cleaned = { ...expect, ...Object.fromEntries(lists), rubric, judge: (rubric && expect.judge) || undefined };
    const values = { ...settings, user: settings.user || undefined, expect: cleaned };
    await api.put(path`/api/agents/${agent}/cases/${name}`, values, { "If-Match": old?.revision ?? "0" });
    dispatchEvent(new Event(CASE_SAVED));
    onClose();
  };
  return (
    <Dialog title={old ? `Edit ${old.name}` : "New case"} wide onClose={onClose}>
      <Form submit="Save the case" onSubmit={save} beside={<Button onClick={onClose}>Cancel</Button>}>
        {!old && <NewName value={name} onChange={setName} />}
        {old?.source_session ? (
          <p class="replay-question">{old.question}</p>
        ) : (
          <Text
            label="The contact writes"
            rows={2}
            required
            value={settings.message ?? ""}
            onChange={(message) => change({ message })}
          />
        )}
        <h3>What is expected of the reply</h3>
        <div class="case-fields">
          {LISTS.map(([field, label, hint]) => (
            <Text
              label={label}
              hint={hint}
              rows={2}
              value={[expect[field] ?? []].flat().join("\n")}
              onChange={(text) => changeExpect({ [field]: text.split("\n") })}
            />
          ))}
          {EITHER_OR.map(([field, label, yes, no]) => (
            <Select
              label={label}
              options={[
                ["", "Either way"],
                ["true", yes],
                ["false", no],
              ]}
              value={`${expect[field] ?? ""}`}
              onChange={(value) => changeExpect({ [field]: asBoolean(value) })}
            />
          ))}
          {ANSWERS.map(([field, label, yes, no]) => (
            <Select
              label={label}
              options={[
                ["", "None: a held call waits"],
                ["true", yes],
                ["false", no],
              ]}
              value={`${settings[field] ?? ""}`}
              onChange={(value) => change({ [field]: asBoolean(value) })}
            />
          ))}
        </div>
        <Text
          label="Rubric"
          hint="What a good reply is like. A model judges that, and may be wrong."
          rows={2}
          maxLength={4000}
          value={expect.rubric ?? ""}
          onChange={(rubric) => changeExpect({ rubric })}
        />
        {expect.rubric && (
          <Select
            label="Judge"
            options={[["", "The draft's own profile"], ...profiles]}
            value={expect.judge ?? ""}
            onChange={(judge) => changeExpect({ judge })}
          />
        )}
        <Fold title="Tool results and identity">
          <ToolResults tools={settings.tools ?? []} onChange={(tools) => change({ tools })} />
          <Text
            label="Verified user"
            hint="For tools that are pinned to the contact's id."
            maxLength={200}
            value={settings.user ?? ""}
            onChange={(user) => change({ user })}
          />
        </Fold>
      </Form>
    </Dialog>
  );
}

type Tools = NonNullable<CaseSettings["tools"]>;

function ToolResults({ tools, onChange }: { tools: Tools; onChange(tools: Tools): void }) {
  return (
    <>
      <p class="hint">No outside tool runs in a check. A call gets what was recorded, or what you give here.</p>
      {tools.map((each, place) => {
        const change = (fields: Partial<Tools[number]>) => onChange(tools.with(place, { ...each, ...fields }));
        const result = typeof each.result === "string" ? each.result : JSON.stringify(each.result);
        return (
          <div class="case-tool">
            <Text label="Tool" required maxLength={64} value={each.tool} onChange={(tool) => change({ tool })} />
            <Text label="Result" rows={1} value={result} onChange={(result) => change({ result })} />
            <Button
              kind="quiet"
              icon={ICONS.bin}
              label="Remove this result"
              onClick={() => onChange(tools.toSpliced(place, 1))}
            />
          </div>
        );
      })}
      <div class="row">
        <Button icon={ICONS.plus} onClick={() => onChange([...tools, { tool: "", result: "" }])}>
          Add a result
        </Button>
      </div>
    </>
  );
}
