// What the team sees of a turn: its tool calls and its tokens.

import { useEffect, useState } from "preact/hooks";
import type { Message } from "../../chat/transport";
import type { Activity } from "../../server";
import { count } from "../format";
import type { TeamTransport, Turn } from "./transports";

/** For the chat's `activity`. */
export function ToolCall({ activity }: { activity: Activity }) {
  const states = { running: "running…", done: "done", error: "failed" };
  return (
    <details class={`chat-tool chat-tool-${activity.state}`}>
      <summary>
        <code>{activity.tool}</code> <span>{states[activity.state]}</span>
      </summary>
      <pre>{activity.arguments}</pre>
      {activity.result && <pre>{activity.result}</pre>}
    </details>
  );
}

/** For the chat's `details`: a reply's version, steps and tokens, and the cause of a failure. */
export function TurnDetails({ message, transport }: { message: Message; transport: TeamTransport }) {
  const [turn, setTurn] = useState<Turn>();
  useEffect(() => {
    if (message.role !== "assistant" && message.role !== "notice") return;
    transport.turns(message.id).then(
      (found) => setTurn(found.at(-1)),
      () => {},
    );
  }, [message.id, transport]);
  if (!turn) return null;
  const facts = [
    turn.version ? `Version ${turn.version}` : "Draft",
    count(turn.steps, "step"),
    turn.tool_calls && count(turn.tool_calls, "tool call"),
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
