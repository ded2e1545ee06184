// A session as the team sees it: the chat, with what the agent did for each reply.

import type { ComponentChildren, ComponentProps } from "preact";
import { Chat, useConversationState } from "../../chat/Chat";
import { inOrder } from "../../chat/transcript";
import type { Message } from "../../chat/transport";
import type { LoggedTurn } from "../../server";
import { ENGLISH } from "../english";
import { Note } from "../ui/blocks";
import { Calls } from "./Turn";
import type { TeamTransport } from "./transports";
import { useTurns } from "./turns";

interface Props extends Omit<ComponentProps<typeof Chat>, "wording" | "above" | "activity" | "details"> {
  /** The conversation's own. */
  transport: TeamTransport;
  /** Shown below a whole message. `turn` is the one that ended with it. */
  details?(message: Message, turn?: LoggedTurn): ComponentChildren;
}

export function TeamChat({ transport, details, ...props }: Props) {
  const state = useConversationState(props.conversation);
  const { data: turns = [], error } = useTurns(transport, state);
  const byReply = new Map(turns.map((turn) => [turn.reply_id, turn]));
  const shown = new Set(inOrder(state).map(({ id }) => id));
  // A handoff or a stop can end a turn before its first word. Its calls then stand below the contact's message.
  const wordless = turns.filter(
    ({ reply_id, calls, passages }) => calls.length + passages.length && !shown.has(reply_id),
  );
  const calls = (id: string) => (
    <Calls key={id} turn={byReply.get(id)} live={state.activities.filter((it) => it.reply_id === id && !moved(it))} />
  );
  // A turn that answers again takes the failed turn's calls over.
  const owners = new Map(turns.flatMap((turn) => turn.calls.map(({ id }) => [id, turn.reply_id] as const)));
  const moved = ({ call_id, reply_id }: (typeof state.activities)[number]) =>
    byReply.get(reply_id)?.status === "failed" && (owners.get(call_id) ?? reply_id) !== reply_id;
  return (
    <>
      {error && !state.ended && !state.offline && <Note tone="bad">The agent's tool calls are missing. {error}</Note>}
      <Chat
        wording={ENGLISH}
        {...props}
        missingPicture="No picture. If its host was allowed just now, reload this page."
        above={({ id }) => calls(id)}
        details={(message) => (
          <>
            {details?.(message, byReply.get(message.id))}
            {wordless.filter((turn) => turn.message_id === message.id).map((turn) => calls(turn.reply_id))}
          </>
        )}
      />
    </>
  );
}
