// A session as the chat shows it, and how each event changes that. An event may safely be applied twice.

import type { Activity, Pause } from "../server";
import type { Message, SessionEvent } from "./transport";

export interface Transcript {
  messages: Message[];
  /** The text so far of the running reply. */
  live?: { id: string; text: string };
  activities: Activity[];
  withStaff: boolean;
  pause?: Pause;
}

export const EMPTY: Transcript = { messages: [], activities: [], withStaff: false };

export function applyEvent(transcript: Transcript, { name, data }: SessionEvent): Transcript {
  const { messages, live, activities } = transcript;
  const end = (id: string, role: Message["role"], text: string, more?: Partial<Message>) => ({
    ...transcript,
    live: live?.id === id ? undefined : live,
    pause: undefined,
    messages: text ? put(messages, { id, role, text, created_at: Date.now() / 1000, ...more }) : messages,
  });
  switch (name) {
    case "message":
    case "prompt":
      return { ...transcript, messages: put(messages, data) };
    case "receipt": {
      const joined = data.status === "running" ? {} : { joined: data.status === "appended" };
      return { ...transcript, messages: amend(messages, data.id, { receipt: data, ...joined }) };
    }
    case "delta":
    case "reset": {
      const kept = name === "delta" && live?.id === data.reply_id ? live.text : "";
      return { ...transcript, live: { id: data.reply_id, text: kept + data.text } };
    }
    case "reply": {
      const { id, text, choices, cards, attachments } = data;
      const version = ("version" in data ? data.version : null) ?? undefined;
      const parts = { choices, choices_open: Boolean(choices?.length), cards, attachments };
      return end(id, "assistant", text, { version, ...parts });
    }
    case "choices_closed":
      return { ...transcript, messages: amend(messages, data.reply_id, { choices_open: false }) };
    case "error":
      return end(data.reply_id, "notice", data.error.message);
    case "ownership":
      return { ...transcript, withStaff: data.with_staff, live: undefined };
    case "pause":
      return { ...transcript, pause: data, live: { id: data.reply_id, text: data.text } };
    case "resume":
      return { ...transcript, pause: undefined };
    case "activity": {
      const isStale = activities.some((known) => isSameCall(known, data) && known.state !== "running");
      if (isStale) return transcript;
      const isNew = !activities.some((known) => isSameCall(known, data));
      const updated = activities.map((known) => (isSameCall(known, data) ? data : known));
      return { ...transcript, activities: isNew ? [...activities, data] : updated };
    }
    default:
      return transcript;
  }
}

/** The known tool calls with those of a stored page. A call that is known to have ended stays as it is. */
export function withStored(known: Activity[], stored: Activity[] = []): Activity[] {
  const ended = (call: Activity) => known.find((other) => isSameCall(other, call) && other.state !== "running");
  const others = known.filter((call) => !stored.some((other) => isSameCall(other, call)));
  return [...stored.map((call) => ended(call) ?? call), ...others];
}

export function amend(messages: Message[], id: string, change: Partial<Message>): Message[] {
  return messages.map((message) => (message.id === id ? { ...message, ...change } : message));
}

/** What the other side has written and the reader has not seen. */
export function unseen(messages: Message[]): Message[] {
  return messages.filter(({ role, seen }) => role !== "user" && !seen);
}

/** The number for a badge. Notices count only where there is no answer, and then as one. */
export function unreadCount(messages: Message[]): number {
  const all = unseen(messages);
  return all.filter(({ role }) => role !== "notice").length || Math.min(all.length, 1);
}

export function runningReply({ messages, live }: Transcript): string | undefined {
  return live?.id ?? messages.find((message) => message.receipt?.status === "running")?.receipt?.reply_id ?? undefined;
}

/** The messages and the running reply, each reply below the last message that it answers and the notices since. */
export function inOrder(transcript: Transcript): Message[] {
  const running = runningReply(transcript);
  const all = [...transcript.messages];
  if (running && !all.some((message) => message.id === running)) {
    all.push({ id: running, role: "assistant", text: transcript.live?.text ?? "", created_at: 0 });
  }
  // A reply that was stopped before its first word still shows its tool calls.
  for (const id of new Set(transcript.activities.map(({ reply_id }) => reply_id))) {
    const isAsked = all.some(({ receipt }) => receipt?.reply_id === id);
    if (isAsked && !all.some((message) => message.id === id))
      all.push({ id, role: "assistant", text: "", created_at: 0 });
  }
  const lastAsking = new Map(all.map((message) => [message.receipt?.reply_id, message]));
  const places = new Map(all.map((message, place) => [message, place]));
  const below = new Map<Message, Message[]>();
  let notice = -1;
  for (const [message, place] of places) {
    const asking = lastAsking.get(message.id);
    const anchor = asking && all[Math.max(places.get(asking) ?? 0, notice)];
    if (anchor) below.set(anchor, [...(below.get(anchor) ?? []), message]);
    else if (message.role === "notice") notice = place;
  }
  return all.flatMap((message) => (lastAsking.has(message.id) ? [] : [message, ...(below.get(message) ?? [])]));
}

function put(messages: Message[], message: Message): Message[] {
  return messages.some(({ id }) => id === message.id) ? amend(messages, message.id, message) : [...messages, message];
}

function isSameCall(one: Activity, other: Activity): boolean {
  return one.reply_id === other.reply_id && one.call_id === other.call_id;
}
