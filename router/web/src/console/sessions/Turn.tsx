// What the team sees of a turn: its tool calls, its passages and its tokens.

import type { Activity, LoggedCall, LoggedPassage, LoggedTurn } from "../../server";
import { STATUSES, type Status } from "../actions/action";
import { count } from "../format";
import "./turn.css";

const STATES = {
  running: "running…",
  done: "done",
  error: "failed",
  declined: "not allowed, so not run",
  unknown: "outcome unknown",
};

type Shown = Pick<Activity, "call_id" | "tool" | "arguments" | "result"> &
  Pick<LoggedCall, "action"> & { state: keyof typeof STATES };

/** With `brief`, the start of its arguments shows while it is folded. */
export function ToolCall({ activity, brief }: { activity: Shown; brief?: boolean }) {
  const { action } = activity;
  const result = action ? action.result : activity.result;
  const decision =
    action?.decided_by && `${action.status === "declined" ? "by" : "· approved by"} ${action.decided_by}`;
  return (
    <details class={`chat-tool chat-tool-${action?.status ?? activity.state}`}>
      <summary>
        <code>{activity.tool}</code>{" "}
        <span>{action ? [STATUSES[action.status as Status], decision].join(" ").trim() : STATES[activity.state]}</span>
        {brief && activity.arguments !== "{}" && <samp>{activity.arguments.slice(0, 200)}</samp>}
      </summary>
      <pre>{activity.arguments}</pre>
      {action?.cause && <pre>{action.cause}</pre>}
      {result && <pre>{result}</pre>}
    </details>
  );
}

function Passages({ passages }: { passages: LoggedPassage[] }) {
  return (
    <details class="chat-tool">
      <summary>{count(passages.length, "passage")} given</summary>
      {passages.map(({ reference: { number, base }, title, text }) => (
        <figure>
          <figcaption>
            [{number}] {title}, in {base}
          </figcaption>
          {text === null ? <p>Its document has been changed or deleted since.</p> : <pre>{text}</pre>}
        </figure>
      ))}
    </details>
  );
}

/** A turn's stored calls, with those that its stream has told of, and its passages. */
export function Calls({ turn, live }: { turn?: LoggedTurn; live: Activity[] }) {
  const calls = merged((turn?.calls ?? []).map(asShown), live);
  if (!calls.length && !turn?.passages.length) return null;
  return (
    <ol class="turn-calls" aria-label="Tool calls">
      {calls.map((call) => (
        <li>
          <ToolCall activity={call} brief />
        </li>
      ))}
      {!!turn?.passages.length && (
        <li>
          <Passages passages={turn.passages} />
        </li>
      )}
    </ol>
  );
}

/** The search before a reply is never stored, and comes first. What is not stored yet comes last. */
function merged(stored: Shown[], live: Shown[]): Shown[] {
  const isStored = (call: Shown) => stored.some(({ call_id }) => call_id === call.call_id);
  const ended = stored.filter(({ state }) => state !== "running");
  // Of those without a result, only the first is sure to have begun.
  const open = stored.slice(ended.length).flatMap((call, place) => {
    const told = live.find(({ call_id }) => call_id === call.call_id);
    return told ?? (place ? [] : call);
  });
  const earlier = live.slice(0, Math.max(live.findIndex(isStored), 0));
  return [...earlier, ...ended, ...open, ...live.slice(earlier.length).filter((call) => !isStored(call))];
}

function asShown({ id, tool, arguments_json, result, error, unknown, action }: LoggedCall): Shown {
  const state = result === null ? "running" : unknown ? "unknown" : error ? "error" : "done";
  return { call_id: id, tool, arguments: arguments_json, result: result ?? undefined, state, action };
}

/** A reply's version, steps and tokens, and the cause of a failure. */
export function TurnDetails({ turn }: { turn?: LoggedTurn }) {
  if (!turn || turn.status === "running") return null;
  const facts = [
    turn.version ? `Version ${turn.version}` : "Draft",
    count(turn.steps, "step"),
    turn.calls.length && count(turn.calls.length, "tool call"),
    `${count(turn.usage.prompt_tokens, "token")} in, ${turn.usage.completion_tokens.toLocaleString("en")} out`,
    `${turn.seconds.toFixed(1)} s`,
  ];
  return (
    <>
      {turn.cause && <p class="chat-problem">{turn.cause}</p>}
      <div class="chat-mark">{facts.filter(Boolean).join(" · ")}</div>
    </>
  );
}
