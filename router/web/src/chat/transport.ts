// What the chat needs from a server. The shapes are those of engine/messages/types.py and engine/messages/events.py.

export type Status = "running" | "queued" | "appended" | "answered" | "stopped" | "failed" | "refused" | "with_staff";
export type Rating = "up" | "down";

export interface Attachment {
  id?: string;
  name: string;
  media_type: string;
  size?: number;
}

export interface Receipt {
  id: string;
  status: Status;
  reply_id?: string | null;
  version?: number;
  reason?: string;
  delivery?: Delivery;
}

export interface Delivery {
  status: "pending" | "sending" | "sent" | "unconfirmed" | "failed" | "cancelled";
  resent?: boolean;
  error?: string;
}

export interface Message {
  id: string;
  role: "user" | "assistant" | "staff" | "notice";
  text: string;
  created_at: number;
  attachments?: Attachment[];
  speaker?: string;
  receipt?: Receipt;
  version?: number | null;
  delivery?: Delivery;
  rating?: Rating;
  /** Set by the chat: it was appended to a running turn, which may have taken it by now. */
  joined?: boolean;
}

export interface Activity {
  reply_id: string;
  call_id: string;
  tool: string;
  arguments: string;
  state: "running" | "done" | "error";
  result?: string;
}

/** A hosted chat's turn waits for its person. */
export interface Pause {
  reply_id: string;
  reason: "interrupted" | "question";
  text: string;
  call_id?: string;
  question?: unknown;
}

export type SessionEvent =
  | { name: "message"; data: Message }
  | { name: "receipt"; data: Receipt }
  | { name: "delta" | "reset"; data: { reply_id: string; text: string } }
  | { name: "reply"; data: { id: string; text: string; version?: number | null } }
  | { name: "error"; data: { reply_id: string; error: { code: string; message: string } } }
  | { name: "ownership"; data: { with_staff: boolean } }
  | { name: "pause"; data: Pause }
  | { name: "resume"; data: { reply_id: string } }
  | { name: "activity"; data: Activity };

export interface Page {
  /** Oldest first. */
  messages: Message[];
  tool_calls?: Activity[];
  before?: string;
}

export interface History extends Page {
  /** An event that is no later than these messages. The chat watches from there. */
  last_event: number;
  with_staff: boolean;
  pause?: Pause | null;
}

export interface Outgoing {
  /** The same for each attempt at this message. */
  key: string;
  text: string;
  attachments: Attachment[];
}

/** Each method throws a `Refusal` if the server says no. The chat offers only what the transport has. */
export interface Transport {
  /** The latest page, or null while there is no session. */
  open(): Promise<History | null>;
  earlier(before: string): Promise<Page>;
  /** The session's event stream after this event. */
  watch(after: number, signal: AbortSignal): Promise<Response>;
  /** Gives the stored message's id. `emit` takes live events that come before `watch` can begin. */
  send(message: Outgoing, emit: (event: SessionEvent) => void): Promise<string>;
  stop?(): Promise<unknown>;
  upload?(file: File): Promise<Attachment>;
  download?(attachment: Attachment): Promise<Blob>;
  rate?(replyId: string, rating: Rating | null): Promise<unknown>;
}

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
  const response = await fetch(url, { ...init, headers, body });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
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
