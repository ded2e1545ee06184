// The chat's transports over the admin API: to an agent's session, and to its draft.

import { readEvents } from "../../chat/events";
import { randomId, type Transport, upload } from "../../chat/transport";
import type { Attachment, Get, Message, SessionView, TurnRecord, TurnRecordList } from "../../server";
import { api, ask, path } from "../api";

export type Turn = TurnRecord;

export interface TeamTransport extends Transport {
  sessionId(): string;
  stop(): Promise<unknown>;
  download(attachment: Attachment): Promise<Blob>;
  /** The turns that made a reply. There are several if a crash cut one off. */
  turns(replyId: string): Promise<Turn[]>;
}

/** The desk: what is sent is a staff message. Use it with the role "staff". */
export function deskTransport(sessionId: string): TeamTransport {
  const url = path`/api/sessions/${sessionId}`;
  const get = <T>(rest: string) => api.get<T>(url + rest);
  let turns: Promise<TurnRecordList> | undefined;
  const find = async (id: string) => (await turns)?.turns.filter((turn) => turn.reply_id === id) ?? [];
  return {
    sessionId: () => sessionId,
    unsentKey: () => `session:${sessionId}`,
    async open() {
      const { last_event, with_staff } = await get<SessionView>("");
      return { ...(await get<Get<"/api/sessions/{id}/messages">>("/messages")), last_event, with_staff };
    },
    earlier: (before) => get(`/messages?before=${before}`),
    watch: (after, signal) => ask(`${url}/events`, { signal, headers: { "Last-Event-ID": `${after}` } }),
    send: async ({ text }) => (await api.post<Message>(`${url}/messages`, { text })).id,
    stop: () => ask(`${url}/stop`, { method: "POST" }),
    download: async ({ id }) => (await ask(`${url}/files/${id}`)).blob(),
    // One request serves all the replies that appear together.
    turns(replyId) {
      turns ??= get<TurnRecordList>("/turns").finally(() => setTimeout(() => (turns = undefined)));
      return find(replyId);
    },
  };
}

/** A new debug session on an agent's draft. `fields` gives each message's `history` and `user`. */
export function debugTransport(agent: string, fields: () => { history: boolean; user?: string }): TeamTransport {
  const url = path`/api/agents/${agent}`;
  const name = randomId();
  let session = deskTransport("");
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
      const response = await ask(`${url}/debug`, { method: "POST", json, headers: { "Idempotency-Key": key } });
      session = deskTransport(response.headers.get("X-Session-Id") ?? "");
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
