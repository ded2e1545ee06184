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

export function contactTitle({ user_name, user_id, key, channel }: Session): string {
  const anonymous = (user_id ?? key).match(/^visitor:(.{6})/);
  if (anonymous) return `Visitor ${anonymous[1]}`;
  return user_name ?? (channel === "@debug" ? "Test" : (user_id ?? key));
}
