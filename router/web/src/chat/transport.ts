// What the chat needs from a server. Its shapes cover both what the team is sent and the part that a visitor is.

import type * as server from "../server";
import type { Attachment, Pause } from "../server";

export type Status = server.Receipt["status"];
export type Rating = server.Rating["rating"];

export type Receipt = Omit<server.Receipt, "reply_id"> & Partial<server.VisitorReceipt>;

export type Message = Omit<server.Message & server.VisitorMessage, "receipt"> & {
  receipt?: Receipt;
  /** Set by the chat: it was appended to a running turn, which may have taken it by now. */
  joined?: boolean;
};

type Named<Sent> = Sent extends { event: infer Name; data: infer Data } ? { name: Name; data: Data } : never;

export type SessionEvent = Named<
  server.Events<"/api/sessions/{id}/events" | "/api/chats/{id}/events" | "/visitor/{name}/events">
>;

export interface Page extends Partial<Pick<server.ChatPage, "tool_calls">>, Partial<Pick<server.History, "before">> {
  /** Oldest first. */
  messages: Message[];
}

export interface History extends Page {
  /** An event that is no later than these messages. The chat watches from there. */
  last_event: number;
  with_staff: boolean;
  pause?: Pause | null;
}

/** What the server must know to tell whether a message answers a question. */
export interface Written {
  /** The id of the choice that was pressed. The text is then its label, and is not sent. */
  choice?: string;
  /** The latest reply with open choices that was shown when it was written, or "". */
  lastQuestion?: string;
  sentAt: number;
}

export interface Outgoing extends Written {
  /** The same for each attempt at this message. */
  key: string;
  text: string;
  attachments: Attachment[];
}

/** Each method throws a `Refusal` if the server says no. The chat offers only what the transport has. */
export interface Transport {
  /** Under which name unsent text is kept for the next page. It may change, as when a new chat gets its id. */
  unsentKey?(): string;
  /** The latest page, or null while there is no session. */
  open(): Promise<History | null>;
  earlier(before: string): Promise<Page>;
  /** The session's event stream after this event. */
  watch(after: number, signal: AbortSignal): Promise<Response>;
  /** Awaited before each message. It ends once the transport knows who is writing. */
  identified?(): Promise<unknown>;
  /** Gives the stored message's id. `emit` takes live events that come before `watch` can begin. */
  send(message: Outgoing, emit: (event: SessionEvent) => void): Promise<string>;
  /** With this, messages go on after the conversation is closed. It hears of one that is back in the kept input box. */
  onLeftUnsent?(problem: unknown): void;
  stop?(): Promise<unknown>;
  upload?(file: File): Promise<Attachment>;
  download?(attachment: Attachment): Promise<Blob>;
  rate?(replyId: string, rating: Rating | null): Promise<unknown>;
  markSeen?(messageIds: string[]): Promise<unknown>;
}

/** Fired on `window` when the page's credentials are good again, so that what was refused is asked for anew. */
export const SIGNED_IN = "stellwerk:signed-in";

export class Refusal extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

/** Whether asking again would get the same answer. A lost connection or a restarting server is not final. */
export function isFinal(error: unknown): error is Refusal {
  return error instanceof Refusal && error.status <= 500;
}

/** `fetch`, but an error status throws a `Refusal`. */
export async function request(url: string, init: RequestInit & { json?: unknown } = {}): Promise<Response> {
  const headers = new Headers(init.headers);
  if (init.json !== undefined) headers.set("Content-Type", "application/json");
  const body = init.json === undefined ? init.body : JSON.stringify(init.json);
  // With its cache in play, Firefox holds a request back for as long as a stream from the same address is open.
  const response = await fetch(url, { cache: "no-store", ...init, headers, body });
  if (response.ok) return response;
  const { error }: Partial<server.Error> = await response.json().catch(() => ({}));
  throw new Refusal(response.status, error?.code ?? "", error?.message ?? `HTTP ${response.status}`);
}

export async function upload(url: string, file: File, ask = request): Promise<Attachment> {
  // Read first: a file that has gone since it was chosen would look like a lost connection, and be tried for ever.
  const body = await file.arrayBuffer().catch(() => {
    throw new Refusal(400, "unreadable_file", `${file.name} could not be read.`);
  });
  const init = { method: "POST", body, headers: { "Content-Type": file.type || "application/octet-stream" } };
  return (await ask(`${url}?name=${encodeURIComponent(file.name)}`, init)).json();
}

/** Unguessable. `crypto.randomUUID` is missing on plain HTTP. */
export function randomId(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(24)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}
