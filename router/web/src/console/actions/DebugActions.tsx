import { useEffect } from "preact/hooks";
import { useConversationState } from "../../chat/Chat";
import type { Conversation } from "../../chat/conversation";
import type { Standing } from "../../server";
import { path, useLoad, useRepeat } from "../api";
import { REFRESH_SECONDS } from "../desk/overview";
import type { TeamTransport } from "../sessions/transports";
import { ActionCards } from "./ActionCards";

/** The desk does not list a debug session, so whoever tries the draft plays the staff too. */
export function DebugActions({ transport, conversation }: { transport: TeamTransport; conversation: Conversation }) {
  const { messages } = useConversationState(conversation);
  const id = transport.sessionId();
  const { data, error, reload } = useLoad<Standing>(id && path`/api/sessions/${id}/desk`);
  useEffect(() => void reload(), [messages.length]);
  useRepeat(reload, error || data?.actions.length ? REFRESH_SECONDS : undefined);
  return <ActionCards key={id} actions={data?.actions ?? []} changed={reload} />;
}
