import type { Put } from "../../server";
import { path, saveResource } from "../api";
import { known, type Schema, useBodySchema, type Values } from "../schema";

export type Channel = Put<"/api/channels/{name}"> & Values;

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
