import { path, type Seen, saveResource } from "../api";
import { known, type Schema, useBodySchema, type Values } from "../schema";

/** Its kind adds fields. */
export interface Channel extends Values, Seen {
  name: string;
  kind: string;
  agent: string;
  daily_tokens: number;
  tokens_today: number;
  problem: string | null;
  secrets: string[];
  /** Only in the answer to the save that made its secret. */
  webhook_url?: string;
}

/** The schema of each kind that the server has. */
export function useKinds(): Map<string, Schema> {
  const { anyOf = [] } = useBodySchema("put", "/api/channels/{name}");
  return new Map(
    anyOf.flatMap((schema) => (schema.properties?.kind?.const ? [[schema.properties.kind.const, schema]] : [])),
  );
}

export function saveChannel(name: string, values: Values, seen?: Channel): Promise<Channel> {
  return saveResource<Channel>(path`/api/channels/${name}`, values, seen);
}

/** Gives a function that saves the channel with some fields changed. */
export function useChange(channel: Channel): (changed: Values) => Promise<Channel> {
  const schema = useKinds().get(channel.kind) ?? {};
  return (changed) => saveChannel(channel.name, { ...known(schema, channel), ...changed }, channel);
}

/** For the sharing page and the widget. */
export const CHAT_HINTS = {
  title: "The heading of the chat.",
  greeting: "Markdown that opens the chat. The model does not see it.",
};
