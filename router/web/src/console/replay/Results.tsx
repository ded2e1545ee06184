// A replay's turns, the old side beside the new.

import { useEffect, useState } from "preact/hooks";
import { Markdown } from "../../chat/Markdown";
import type { Compared, ComparedList, Replay, Side } from "../../server";
import { path, useLoad, withQuery } from "../api";
import { ENGLISH } from "../english";
import { count } from "../format";
import { Button } from "../ui/Button";
import { Badge, Loaded, type Tone } from "../ui/blocks";
import { Select } from "../ui/fields";

const PAGE = 20;
const MARKS = [
  ["changed", "Changed", "accent"],
  ["diverged", "Diverged", "warn"],
  ["failed", "Failed", "bad"],
] as const;
const OUTCOMES: Record<Side["calls"][number]["outcome"], [string, Tone?]> = {
  ran: ["Ran"],
  failed: ["Failed", "bad"],
  recorded: ["Recorded result"],
  diverged: ["No recording", "warn"],
  held: ["Held"],
};

export function Results({ replay }: { replay: Replay }) {
  const [only, setOnly] = useState("");
  const [offset, setOffset] = useState(0);
  const turns = useLoad<ComparedList>(withQuery(path`/api/replays/${replay.id}/turns`, { only, offset, limit: PAGE }));
  useEffect(() => void (turns.data && turns.reload()), [replay.done]);
  const total = only ? replay[only as (typeof MARKS)[number][0]] : replay.done;
  const options = MARKS.map(([mark, title]) => [mark, `${title} (${replay[mark]})`] as const);
  const choose = (mark: string) => {
    setOnly(mark);
    setOffset(0);
  };
  return (
    <>
      <Select label="Show" options={[["", `All (${replay.done})`], ...options]} value={only} onChange={choose} />
      <Loaded from={turns}>{(data) => data.turns.map((turn) => <Turn key={turn.place} turn={turn} />)}</Loaded>
      {total > PAGE && (
        <div class="row apart">
          <Button disabled={!offset} onClick={() => setOffset(offset - PAGE)}>
            Previous
          </Button>
          <span class="muted small">
            {offset + 1} to {Math.min(offset + PAGE, total)} of {total}
          </span>
          <Button disabled={offset + PAGE >= total} onClick={() => setOffset(offset + PAGE)}>
            Next
          </Button>
        </div>
      )}
    </>
  );
}

export function Turn({ turn }: { turn: Compared }) {
  return (
    <article class="replay-turn stack">
      <div class="row">
        {turn.case_name && <strong>{turn.case_name}</strong>}
        {turn.case_name && !turn.verdicts.length && <Badge tone="warn">Expects nothing</Badge>}
        {turn.verdicts.length > 0 && !turn.failed && <Badge tone="good">Passed</Badge>}
        {MARKS.map(([mark, title, tone]) => turn[mark] && <Badge tone={tone}>{title}</Badge>)}
        {turn.old && !turn.changed && <Badge>The same</Badge>}
        {turn.source_session && (
          <a class="small" href={`#/sessions/${turn.source_session}`}>
            Open session
          </a>
        )}
      </div>
      <p class="replay-question">{turn.question}</p>
      <div class="replay-sides">
        {turn.old && <OneSide title={turn.old.version ? `Version ${turn.old.version}` : "Then"} side={turn.old} />}
        <OneSide title="Draft" side={turn.new} />
      </div>
      {turn.verdicts.map(({ expectation, passed, judge, reason }) => (
        <p class="small">
          <Badge tone={passed ? "good" : "bad"}>{passed ? "Met" : "Not met"}</Badge> {expectation}{" "}
          {judge && <Badge>Model-judged by {judge}</Badge>} <span class="muted">{reason}</span>
        </p>
      ))}
    </article>
  );
}

function OneSide({ title, side }: { title: string; side: Side }) {
  return (
    <div class="replay-side stack">
      <p class="small">
        <strong>{title}</strong>{" "}
        <span class="muted">
          {count(side.usage.total_tokens, "token")} · {side.seconds.toFixed(1)} s
        </span>
      </p>
      {side.calls.map((call) => (
        <details class="chat-tool">
          <summary>
            <code>{call.tool}</code> <Badge tone={OUTCOMES[call.outcome][1]}>{OUTCOMES[call.outcome][0]}</Badge>{" "}
            {call.asked_confirmation && <Badge>Confirmation asked</Badge>}{" "}
            {call.asked_approval && <Badge>Approval asked</Badge>}
          </summary>
          <pre>{call.arguments}</pre>
          <pre>{call.result}</pre>
        </details>
      ))}
      <Markdown text={side.text} words={ENGLISH.words} />
      {side.handed_off && <p class="muted small">Hands off to the staff.</p>}
      {side.cause && <p class="chat-problem">{side.cause}</p>}
    </div>
  );
}
