export interface Session {
  id: string;
  agent: string;
  channel: string;
  key: string;
  user_id: string | null;
  user_name: string | null;
  updated_at: number;
}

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

/** For the id of an anonymous visitor. */
export function visitorTitle(id: string): string | undefined {
  const start = id.match(/^visitor:(.{6})/)?.[1];
  return start && `Visitor ${start}`;
}
