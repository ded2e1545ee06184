// The chat's transports over the admin API: to an agent's session, and to its draft.

import { readEvents } from "../../chat/events";
import { Refusal, randomId, type Transport, upload } from "../../chat/transport";
import type { Attachment, Get, Message, SessionView, TurnLog } from "../../server";
import { api, ask, path, withQuery } from "../api";
import { tellLeftUnsent } from "../ui/toast";
import { unsentKeys } from "./session";

const TURNS_A_PAGE = 30;

export interface TeamTransport extends Transport {
  sessionId(): string;
  download(attachment: Attachment): Promise<Blob>;
  /** The latest turns, or those before this one. */
  turns(before?: number): Promise<TurnLog>;
}

/** The desk: what is sent is a staff message. Use it with the role "staff". */
export function deskTransport(sessionId: string): TeamTransport {
  const url = path`/api/sessions/${sessionId}`;
  const get = <T>(rest: string) => api.get<T>(url + rest);
  return {
    ...reading(sessionId, url),
    unsentKey: () => unsentKeys(sessionId).answer,
    async open() {
      const { last_event, with_staff } = await get<SessionView>("");
      return { ...(await get<Get<"/api/sessions/{id}/messages">>("/messages")), last_event, with_staff };
    },
    watch: (after, signal) => ask(`${url}/events`, { signal, headers: { "Last-Event-ID": `${after}` } }),
    upload: (file) => upload("/api/files", file, ask),
    async send({ key, text, attachments }) {
      const json = { text, attachments: attachments.map(({ id }) => ({ id })) };
      return (await api.post<Message>(`${url}/messages`, json, { "Idempotency-Key": key })).id;
    },
    onLeftUnsent: tellLeftUnsent,
    stop: () => ask(`${url}/stop`, { method: "POST" }),
  };
}

/** An archived session, which can only be read. */
export function archiveTransport(sessionId: string): TeamTransport {
  const url = path`/api/sessions/${sessionId}/archive`;
  const refuse = () => Promise.reject(new Refusal(409, "archived", "This session is archived."));
  return {
    ...reading(sessionId, url),
    open: async () => ({
      ...(await api.get<Get<"/api/sessions/{id}/archive/messages">>(`${url}/messages`)),
      last_event: 0,
      with_staff: false,
    }),
    watch: refuse,
    send: refuse,
  };
}

/** What is read in the same way from a live session and from an archived one. */
function reading(sessionId: string, url: string): Omit<TeamTransport, "open" | "watch" | "send"> {
  return {
    sessionId: () => sessionId,
    earlier: (before) => api.get(`${url}/messages?before=${before}`),
    download: async ({ id }) => (await ask(`${url}/files/${id}`)).blob(),
    turns: (before) => api.get(withQuery(`${url}/turns`, { before, limit: TURNS_A_PAGE })),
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
    stop: async () => session.stop?.(),
    turns: (before) => session.turns(before),
    download: (attachment) => session.download(attachment),
    upload: (file) => upload("/api/files", file, ask),
    async send({ key, text, attachments, choice }, emit) {
      const json = {
        ...(choice ? { choice } : { text, attachments: attachments.map(({ id }) => ({ id })) }),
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
