// The visitor API of router/api/public/visitor.py.

import { Refusal, request, type Transport, upload } from "../chat/transport";
import type { Language } from "../chat/words";
import type { Get, Post } from "../server";
import { refusalText } from "./words";

/** How the page that holds the chat gets in, and what it wants to hear of. */
export interface Visit {
  channel: string;
  headers: Record<string, string>;
  language: Language;
  /** The visitor is sending something, so their token is now worth keeping. */
  onUse(): void;
  /** Gets the server's own wording. */
  onRefusal(refusal: Refusal): void;
}

/** Requests below the channel's path, refused in the visitor's language. `visit` gives the credentials of now. */
export function requester(visit: () => Visit): typeof request {
  return async (path, init) => {
    const { channel, headers, language, onRefusal } = visit();
    try {
      return await request(`/visitor/${channel}${path}`, { ...init, headers: { ...headers, ...init?.headers } });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      onRefusal(error);
      throw new Refusal(error.status, error.code, refusalText(error.code, language) ?? error.message);
    }
  };
}

/** `onReplaced`: the session is no longer the visitor's, as after "New conversation" in another tab. */
export function visitorTransport(visit: () => Visit, takesFiles: boolean, onReplaced: () => void): Transport {
  const ask = requester(visit);
  let session: string | null = null;
  return {
    async open() {
      const history: Get<"/visitor/{name}/messages"> = await (await ask("/messages")).json();
      session = history.session;
      return session ? history : null;
    },
    earlier: async (before) => (await ask(`/messages?before=${before}`)).json(),
    watch: (after, signal) =>
      ask(`/events?session=${session}&after=${after}`, { signal }).catch((error) => {
        if (error.code === "no_session") onReplaced();
        // A place may come free, so this counts as a lost connection and is tried again.
        throw error.code === "too_many_streams" ? new Error(error.message) : error;
      }),
    async send({ key, text, attachments }) {
      const { language, onUse } = visit();
      onUse();
      const json = { text, language, attachments: attachments.map(({ id }) => id) };
      const accepted: Post<"/visitor/{name}/messages"> = await (
        await ask("/messages", { method: "POST", json, headers: { "Idempotency-Key": key } })
      ).json();
      if (session && session !== accepted.session) onReplaced();
      session = accepted.session;
      return accepted.receipt.id;
    },
    stop: () => ask("/stop", { method: "POST" }),
    upload: takesFiles ? (file) => upload("/files", file, ask) : undefined,
    download: async ({ id }) => (await ask(`/files/${id}`)).blob(),
    rate: (replyId, rating) => ask(`/ratings/${replyId}`, { method: "PUT", json: { rating } }),
  };
}
