// A live session's conversation, in which the staff answer. Sessions and the desk both show it.

import type { ComponentProps } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { useConversation, useConversationState } from "../../chat/Chat";
import { ActionCards } from "../actions/ActionCards";
import { useMe } from "../me";
import type { Opened } from "../sessions/OpenSession";
import { TeamChat } from "../sessions/TeamChat";
import { deskTransport } from "../sessions/transports";
import { Button } from "../ui/Button";
import { FailureBar } from "./Failures";
import { Holding } from "./Holding";
import { Instruction } from "./Instruction";

type Props = Opened & Pick<ComponentProps<typeof TeamChat>, "details">;

export function StaffChat(props: Props) {
  // No event tells that a person has been erased from a group, so the conversation is then read anew.
  return <Current key={props.standing.erased_messages} {...props} />;
}

function Current({ session, url, standing, changed, details }: Props) {
  const transport = useMemo(() => deskTransport(session.id), [session.id]);
  const conversation = useConversation(transport, "staff");
  const { messages, unsent, withStaff, ended, loaded } = useConversationState(conversation);
  useEffect(() => void (loaded && changed()), [messages.at(-1)?.id, withStaff, ended]);
  const holder = standing.handoff?.holder_id;
  const isMine = holder === useMe().id;
  const [instructs, setInstructs] = useState(false);
  const lastMessage = messages.filter(({ role }) => role === "user").at(-1)?.id;
  return (
    <div class={`staff-chat ${holder && !isMine ? "others" : ""}`}>
      <Holding
        url={url}
        standing={standing}
        lastMessage={lastMessage}
        isSending={unsent.some(({ id }) => !id)}
        changed={changed}
      />
      {standing.failure && <FailureBar failure={standing.failure} changed={changed} />}
      <ActionCards actions={standing.actions} changed={changed} />
      <TeamChat
        transport={transport}
        conversation={conversation}
        placeholder={holder ? "Answer the contact" : "Answer, and so claim it"}
        details={details}
        instead={
          instructs && (
            <Instruction {...{ session, url, standing, lastMessage, changed }} close={() => setInstructs(false)} />
          )
        }
        footer={
          standing.with_staff &&
          (isMine || !holder) && (
            <Button kind="quiet" disabled={conversation.state.unsent.length > 0} onClick={() => setInstructs(true)}>
              Hand back with an instruction…
            </Button>
          )
        }
      />
    </div>
  );
}
