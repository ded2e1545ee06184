import { useEffect, useState } from "preact/hooks";
import type { Case, Check, Get } from "../../../server";
import { api, path, useLoad } from "../../api";
import type { Tab } from "../../plugin";
import { EditCase } from "../../replay/EditCase";
import { Progress } from "../../replay/Progress";
import { Turn } from "../../replay/Results";
import { CASE_SAVED, FLASK, tally, useChecks } from "../../replay/replay";
import { Button } from "../../ui/Button";
import { Badge, Card, Empty, Item, Loaded, Note, type Tone } from "../../ui/blocks";
import { Confirm } from "../../ui/Dialog";
import { Check as Checkbox } from "../../ui/fields";
import { ICONS } from "../../ui/Icon";
import type { Editor } from "../editor";

const STATES: Record<Check["state"], [string, Tone?]> = {
  passed: ["Passed", "good"],
  failed: ["Failed", "bad"],
  not_run: ["Not run"],
  no_expectations: ["Ran"],
};

export default { path: "checks", title: "Checks", order: 12, View } satisfies Tab;

function View({ editor }: { editor: Editor }) {
  const agent = editor.agent.name;
  const cases = useLoad<Get<"/api/agents/{name}/cases">>(`${editor.url}/cases`);
  const { checks, replays, running, cause, run } = useChecks(agent);
  const [editing, setEditing] = useState<Case | "new">();
  const reload = () => Promise.all([cases.reload(), replays.reload()]);
  useEffect(() => {
    addEventListener(CASE_SAVED, reload);
    return () => removeEventListener(CASE_SAVED, reload);
  }, [agent]);
  useEffect(() => void (replays.data && replays.reload()), [editor.agent.revision]);
  const all = cases.data?.cases ?? [];
  const add = (
    <Button icon={ICONS.plus} onClick={() => setEditing("new")}>
      Write a case
    </Button>
  );
  const runAll = (
    <Button kind="primary" disabled={!!running} onClick={() => editor.save().then(() => run("all"))}>
      Run the checks
    </Button>
  );
  return (
    <div class="stack">
      <Loaded from={cases}>
        {() =>
          all.length ? (
            <Card
              title="Checks"
              lead={
                tally(checks.data?.checks ?? []) + (editor.unsaved ? " Your unsaved edits are not checked yet." : "")
              }
              actions={[add, runAll]}
            >
              <Checkbox
                label="Require that they pass before a publish"
                value={!!editor.draft.require_checks}
                onChange={(require_checks) => editor.change({ require_checks })}
              />
              {running && <Progress replay={running} onCancelled={replays.reload} />}
              {cause && <Note tone="bad">{cause}</Note>}
              <ul class="list">
                {all.map((each) => (
                  <Row
                    key={each.name}
                    item={each}
                    check={checks.data?.checks.find((check) => check.case === each.name)}
                    edit={() => setEditing(each)}
                    remove={() => api.delete(`${editor.url}/cases/${each.name}`).then(reload)}
                  />
                ))}
              </ul>
            </Card>
          ) : (
            <Empty
              icon={FLASK}
              title="No cases yet"
              lead="A case is a question that every draft must get right. Save one below a reply in the debug chat or in a session, or write one."
              actions={add}
            />
          )
        }
      </Loaded>
      {editing && (
        <EditCase
          agent={agent}
          old={editing === "new" ? undefined : editing}
          taken={all.map(({ name }) => name)}
          onClose={() => setEditing(undefined)}
        />
      )}
    </div>
  );
}

function Row({ item, check, edit, remove }: { item: Case; check?: Check; edit(): void; remove(): unknown }) {
  const [open, setOpen] = useState(false);
  const state = check?.state ?? "not_run";
  return (
    <Item
      title={
        <>
          {item.name} <Badge tone={STATES[state][1]}>{STATES[state][0]}</Badge>
          {!item.settings.expect && <Badge tone="warn">Expects nothing yet</Badge>}
        </>
      }
      lead={<p class="clipped">{item.question}</p>}
      actions={
        <>
          <Button kind="quiet" label={`Edit ${item.name}`} onClick={edit}>
            Edit
          </Button>
          <Confirm action="Delete" subject={`the case ${item.name}`} onConfirm={remove}>
            Drafts are no longer checked against it.
          </Confirm>
        </>
      }
    >
      {check?.replay_id && (
        <details class="fold" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
          <summary>{check.unmet.length ? `Not met: ${check.unmet.join("; ")}` : "The reply"}</summary>
          {open && <Latest replay={check.replay_id} name={item.name} />}
        </details>
      )}
    </Item>
  );
}

function Latest({ replay, name }: { replay: string; name: string }) {
  return (
    <Loaded from={useLoad<Get<"/api/replays/{id}/turns">>(path`/api/replays/${replay}/turns?case=${name}`)}>
      {({ turns }) => turns.map((turn) => <Turn turn={turn} />)}
    </Loaded>
  );
}
