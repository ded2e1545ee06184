// The visitor API of router/api/public/visitor.py.

import { Refusal, request, type Transport, upload } from "../chat/transport";
import type { Wording } from "../chat/words";
import type { Get, Post } from "../server";
import type { Surroundings } from "./surroundings";
import { refusalText } from "./wording";

/** How the page that holds the chat gets in, and what it wants to hear of. */
export interface Visit {
  channel: string;
  headers: Record<string, string>;
  isAnonymous: boolean;
  /** The token with which a signed-in user may have chatted before signing in. */
  formerly?: string;
  wording: Wording;
  /** Under which name unsent text is kept. */
  unsentKey: string;
  /** The visitor is writing something, so their token is now worth keeping. */
  onUse(): void;
  /** Ends once it is known who the visitor is, and where. */
  identified?(): Promise<void>;
  surroundings?(): Surroundings;
  /** Gets the server's own wording. If it has brought other credentials by its end, the request is repeated. */
  onRefusal(refusal: Refusal): unknown;
}

export interface VisitorTransport extends Transport {
  /** Asks whether one of the visitor's closed sessions has changed, if they have any. */
  lookElsewhere(): Promise<void>;
}

/** The last anonymous message's request. It must have ended before its session is carried over to a user. */
let lastSent: Promise<unknown> = Promise.resolve();

/** Requests below the channel's path, refused in the visitor's language. `visit` gives the credentials of now. */
export function requester(visit: () => Visit): typeof request {
  return async function ask(path, init): Promise<Response> {
    const { channel, headers, wording, onRefusal } = visit();
    try {
      return await request(`/visitor/${channel}${path}`, { ...init, headers: { ...headers, ...init?.headers } });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      await onRefusal(error);
      if (error.status === 401 && visit().headers.Authorization !== headers.Authorization) return ask(path, init);
      throw new Refusal(error.status, error.code, refusalText(error.code, wording) ?? error.message);
    }
  };
}

/** `onOutdated`: the chat must be loaded anew, as after "New conversation" in another tab. */
export function visitorTransport(visit: () => Visit, takesFiles: boolean, onOutdated: () => void): VisitorTransport {
  const ask = requester(visit);
  let session: string | null = null;
  let elsewhere: string | null = null;
  return {
    unsentKey: () => visit().unsentKey,
    async open() {
      const { formerly } = visit();
      if (formerly) {
        await lastSent;
        await ask("/sign-in", { method: "POST", json: { visitor: formerly } });
      }
      const history: Get<"/visitor/{name}/messages"> = await (await ask("/messages")).json();
      ({ session, elsewhere } = history);
      return session ? history : null;
    },
    async lookElsewhere() {
      if (!elsewhere) return;
      const now: Get<"/visitor/{name}/elsewhere"> = await (await ask("/elsewhere")).json();
      if (now.elsewhere !== elsewhere) onOutdated();
    },
    earlier: async (before) => (await ask(`/messages?before=${before}`)).json(),
    watch: (after, signal) =>
      ask(`/events?session=${session}&after=${after}`, { signal }).catch((error) => {
        if (error.code === "no_session") onOutdated();
        // A place may come free, so this counts as a lost connection and is tried again.
        throw error.code === "too_many_streams" ? new Error(error.message) : error;
      }),
    identified: async () => visit().identified?.(),
    async send({ key, text, attachments, choice, lastQuestion, sentAt }) {
      visit().onUse();
      const { wording, surroundings } = visit();
      const written = { age: Math.max(Date.now() - sentAt, 0) / 1000, last_question: lastQuestion };
      const said = choice ? { choice } : { text, attachments: attachments.map(({ id }) => id), ...written };
      const json = { ...said, language: wording.language, ...surroundings?.() };
      const sending = ask("/messages", { method: "POST", json, headers: { "Idempotency-Key": key } });
      if (visit().isAnonymous) lastSent = sending.catch(() => {});
      const accepted: Post<"/visitor/{name}/messages"> = await (await sending).json();
      if (session && session !== accepted.session) onOutdated();
      session = accepted.session;
      return accepted.receipt.id;
    },
    markSeen: (ids) => ask("/seen", { method: "POST", json: { ids }, keepalive: true }),
    stop: () => ask("/stop", { method: "POST" }),
    upload: takesFiles ? (file) => upload("/files", file, ask) : undefined,
    download: async ({ id }) => (await ask(`/files/${id}`)).blob(),
    rate: (replyId, rating) => ask(`/ratings/${replyId}`, { method: "PUT", json: { rating } }),
  };
}
