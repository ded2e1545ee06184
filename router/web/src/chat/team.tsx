// The chat for members of the team: transports over the admin API, and the views of tool calls and tokens.

import { useEffect, useState } from "preact/hooks";
import { readEvents } from "./events";
import { type Activity, type Attachment, type Message, randomId, request, type Transport, upload } from "./transport";

/** `request`, or the console's own with its credentials added. */
export type Request = typeof request;

export interface Turn {
  reply_id: string;
  version: number | null;
  steps: number;
  tool_calls: number;
  seconds: number;
  cause: string | null;
  usage: { prompt_tokens: number; completion_tokens: number; total_tokens: number };
}

export interface TeamTransport extends Transport {
  sessionId(): string;
  stop(): Promise<unknown>;
  download(attachment: Attachment): Promise<Blob>;
  /** The turns that made a reply. There are several if a crash cut one off. */
  turns(replyId: string): Promise<Turn[]>;
}

/** The desk: what is sent is a staff message. Use it with the role "staff". */
export function deskTransport(sessionId: string, ask: Request = request): TeamTransport {
  const path = `/api/sessions/${encodeURIComponent(sessionId)}`;
  const get = async (rest: string) => (await ask(path + rest)).json();
  let turns: Promise<{ turns: Turn[] }> | undefined;
  const find = async (id: string) => (await turns)?.turns.filter((turn) => turn.reply_id === id) ?? [];
  return {
    sessionId: () => sessionId,
    async open() {
      const { last_event, with_staff } = await get("");
      return { ...(await get("/messages")), last_event, with_staff };
    },
    earlier: (before) => get(`/messages?before=${before}`),
    watch: (after, signal) => ask(`${path}/events`, { signal, headers: { "Last-Event-ID": `${after}` } }),
    send: async ({ text }) => (await (await ask(`${path}/messages`, { method: "POST", json: { text } })).json()).id,
    stop: () => ask(`${path}/stop`, { method: "POST" }),
    download: async ({ id }) => (await ask(`${path}/files/${id}`)).blob(),
    // One request serves all the replies that appear together.
    turns(replyId) {
      turns ??= get("/turns").finally(() => setTimeout(() => (turns = undefined)));
      return find(replyId);
    },
  };
}

/** A new debug session on an agent's draft. `fields` gives each message's `history` and `user`. */
export function debugTransport(
  agent: string,
  fields: () => { history: boolean; user?: string },
  ask: Request = request,
): TeamTransport {
  const path = `/api/agents/${encodeURIComponent(agent)}`;
  const name = randomId();
  let session = deskTransport("", ask);
  return {
    sessionId: () => session.sessionId(),
    open: async () => null,
    earlier: (before) => session.earlier(before),
    watch: (after, signal) => session.watch(after, signal),
    stop: () => session.stop(),
    turns: (replyId) => session.turns(replyId),
    download: (attachment) => session.download(attachment),
    upload: (file) => upload("/api/files", file, ask),
    async send({ key, text, attachments }, emit) {
      const json = {
        text,
        attachments: attachments.map(({ id }) => ({ id })),
        session: name,
        ...fields(),
        response_mode: "streaming",
      };
      const response = await ask(`${path}/debug`, { method: "POST", json, headers: { "Idempotency-Key": key } });
      session = deskTransport(response.headers.get("X-Session-Id") ?? "", ask);
      const events = readEvents(response);
      const first = (await events.next()).value;
      if (first?.name !== "receipt") throw new Error("The stream ended before its receipt.");
      // A turn may call a tool before the session's own stream is open, and such events are not kept.
      const passOn = async () => {
        for await (const event of events) if (event.name === "activity") emit(event);
      };
      (first.data.status === "running" ? passOn() : events.return(undefined)).catch(() => {});
      return first.data.id;
    },
  };
}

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
  const count = (number: number, noun: string) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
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
