import { useEffect, useState } from "preact/hooks";
import type { Estimate, Get, Replay } from "../../../server";
import { api, explain, useLoad, useSettled, withQuery } from "../../api";
import { compact, count, relativeTime } from "../../format";
import { money } from "../../insight/figures";
import type { Tab } from "../../plugin";
import { Progress } from "../../replay/Progress";
import { Results } from "../../replay/Results";
import { useReplays } from "../../replay/replay";
import { channelTitle, contactTitle } from "../../sessions/session";
import { Button } from "../../ui/Button";
import { Card, Loaded, Note } from "../../ui/blocks";
import { Check, Select, toggled } from "../../ui/fields";
import type { Editor } from "../editor";

const PICKED = "picked";
const SESSIONS = [
  ...[5, 20, 50, 200].map((number) => [`${number}`, `The latest ${number}`] as const),
  [PICKED, "Those that I pick"],
  ["0", "None"],
] as const;

export default { path: "replay", title: "Replay", order: 14, View } satisfies Tab;

function View({ editor }: { editor: Editor }) {
  const { replays, start } = useReplays(editor.agent.name);
  const [chosen, choose] = useState<string>();
  const begin = async (choice: object) => {
    await editor.save();
    choose((await start(choice)).id);
  };
  return (
    <div class="stack">
      <Start editor={editor} begin={begin} />
      <Loaded from={replays}>
        {({ replays: all }) => {
          const shown = all.find(({ id }) => id === chosen) ?? all[0];
          return (
            shown && (
              <Card
                title="Results"
                lead={`${shown.done} of ${count(shown.turns, "turn")} · ${count(shown.tokens, "token")}`}
              >
                {all.length > 1 && (
                  <Select
                    label="Replay"
                    options={all.map((each) => [each.id, title(each)])}
                    value={shown.id}
                    onChange={choose}
                  />
                )}
                {shown.state === "running" && <Progress replay={shown} onCancelled={replays.reload} />}
                {shown.state === "cancelled" && <Note>It was stopped before its end.</Note>}
                {shown.cause && <Note tone="bad">{shown.cause}</Note>}
                {!shown.is_current && <Note tone="warn">The draft has changed since this replay.</Note>}
                <Results key={shown.id} replay={shown} />
              </Card>
            )
          );
        }}
      </Loaded>
    </div>
  );
}

function title({ turns, cases, author, created_at }: Replay): string {
  return `${count(turns, turns === cases ? "case" : "turn")}, ${relativeTime(created_at)}, by ${author}`;
}

function Start({ editor, begin }: { editor: Editor; begin(choice: object): Promise<void> }) {
  const [sessions, setSessions] = useState("20");
  const [picked, setPicked] = useState<string[]>([]);
  const [each, setEach] = useState("10");
  const [cases, setCases] = useState(false);
  const choice = {
    ...(sessions === PICKED ? { sessions: picked } : { recent_sessions: Number(sessions) }),
    turns_per_session: Number(each),
    cases: cases ? "all" : [],
  };
  const isEmpty = !cases && (sessions === PICKED ? !picked.length : sessions === "0");
  const { estimate, error } = useEstimate(editor, isEmpty ? "" : JSON.stringify(choice));
  const currency = useLoad<Get<"/api/agents/{name}/budget">>(`${editor.url}/budget`).data?.currency;
  return (
    <Card
      title="Replay"
      lead="See how the draft would have answered. No outside tool is called, and nothing reaches a customer."
    >
      <div class="case-fields">
        <Select label="Sessions" options={SESSIONS} value={sessions} onChange={setSessions} />
        <Select label="Latest turns of each" options={["1", "3", "10", "50"]} value={each} onChange={setEach} />
      </div>
      {sessions === PICKED && <Picker agent={editor.agent.name} picked={picked} onChange={setPicked} />}
      <Check label="The saved cases too" value={cases} onChange={setCases} />
      {error && <Note tone="bad">{error}</Note>}
      <div class="row apart">
        <span class="muted" role="status">
          {(isEmpty || estimate?.turns === 0) && "There is no turn to replay yet."}
          {!!estimate?.turns &&
            `${count(estimate.turns, "turn")}, about ${compact(estimate.prompt_tokens + estimate.completion_tokens)} tokens`}
          {!!estimate?.cost && currency && ` or ${money(estimate.cost, currency)}`}
        </span>
        <Button kind="primary" disabled={!estimate?.turns} onClick={() => begin(choice)}>
          Start the replay
        </Button>
      </div>
    </Card>
  );
}

function useEstimate(editor: Editor, choice: string): { estimate?: Estimate; error?: string } {
  const [found, setFound] = useState<{ choice?: string; estimate?: Estimate; error?: string }>({});
  const settled = useSettled(choice);
  useEffect(() => {
    let isWanted = true;
    if (settled) {
      api.post<Estimate>(`${editor.url}/replays/estimate`, JSON.parse(settled)).then(
        (estimate) => isWanted && setFound({ choice: settled, estimate }),
        (error) => isWanted && setFound({ choice: settled, error: explain(error) }),
      );
    }
    return () => {
      isWanted = false;
    };
  }, [settled, editor.agent.revision]);
  return found.choice === choice ? found : {};
}

function Picker({ agent, picked, onChange }: { agent: string; picked: string[]; onChange(ids: string[]): void }) {
  const found = useLoad<Get<"/api/search/sessions">>(withQuery("/api/search/sessions", { agent, limit: 20 }));
  return (
    <Loaded from={found}>
      {({ sessions }) =>
        sessions.map((session) => (
          <Check
            label={`${contactTitle(session)} · ${channelTitle(session.channel)} · ${relativeTime(session.updated_at)}`}
            hint={session.message?.text}
            value={picked.includes(session.id)}
            onChange={(on) => onChange(toggled(picked, session.id, on))}
          />
        ))
      }
    </Loaded>
  );
}
