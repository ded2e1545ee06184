import type { Found, SessionView } from "../../server";

export type Session = Pick<
  SessionView | Found,
  "id" | "agent" | "channel" | "key" | "user_id" | "user_name" | "updated_at"
>;

const BUILT_IN: Record<string, string> = {
  "@api": "API",
  "@completions": "OpenAI clients",
  "@team": "Asked by the team",
  "@debug": "Debug chat",
};

export function channelTitle(channel: string): string {
  return BUILT_IN[channel] ?? channel;
}

export function contactTitle({ user_name, user_id, key, channel }: Omit<Session, "updated_at">): string {
  return visitorTitle(user_id ?? key) ?? user_name ?? (channel === "@debug" ? "Test" : (user_id ?? key));
}

/** The names under which half-written text about a session is kept. */
export function unsentKeys(id: string) {
  return {
    answer: `session:${id}`,
    note: `note:${id}`,
    noteAttempt: `note-attempt:${id}`,
    instruction: `instruction:${id}`,
  };
}

/** For the id of an anonymous visitor. */
export function visitorTitle(id: string): string | undefined {
  const start = id.match(/^visitor:(.{6})/)?.[1];
  return start && `Visitor ${start}`;
}
