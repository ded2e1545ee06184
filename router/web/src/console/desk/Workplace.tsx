// One session on the desk: its conversation, who holds it, and what is known of the contact.

import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import { useConversation } from "../../chat/Chat";
import type { Standing } from "../../server";
import { api, path, useLoad } from "../api";
import { useMe } from "../me";
import { Head } from "../sessions/Head";
import { OutgoingLine } from "../sessions/Receipt";
import { channelTitle, contactTitle, type Session } from "../sessions/session";
import { TeamChat } from "../sessions/TeamChat";
import { deskTransport } from "../sessions/transports";
import { Button } from "../ui/Button";
import { Loaded } from "../ui/blocks";
import { Confirm } from "../ui/Dialog";
import { REFRESH_SECONDS } from "./board";
import { Details } from "./Details";
import { FailureBar } from "./Failures";

interface Props {
  id: string;
  /** Tells the queue that something has changed. */
  changed(): unknown;
}

export function Workplace({ id, changed }: Props) {
  const session = useLoad<Session>(path`/api/sessions/${id}`);
  return <Loaded from={session}>{(found) => <Open session={found} changed={changed} />}</Loaded>;
}

function Open({ session, changed }: { session: Session } & Pick<Props, "changed">) {
  const url = path`/api/sessions/${session.id}`;
  const transport = useMemo(() => deskTransport(session.id), [session.id]);
  const conversation = useConversation(transport, "staff");
  const { data: standing, reload } = useLoad<Standing>(`${url}/desk`, REFRESH_SECONDS);
  const [showsDetails, setShowsDetails] = useState(false);
  const refresh = () => Promise.all([reload(), changed()]);
  const act = (action: string, body?: unknown) => api.post(`${url}/${action}`, body).finally(refresh);
  const isOthers = ![undefined, null, useMe().id].includes(standing?.handoff?.holder_id);
  return (
    <div class={`workplace ${showsDetails ? "with-details" : ""}`}>
      <Head
        title={contactTitle(session)}
        lead={
          <span class="clipped">
            {session.agent} · {channelTitle(session.channel)}
          </span>
        }
        back={{ href: "#/desk", label: "Back to the desk" }}
      >
        <span class="details-switch">
          <Button onClick={() => setShowsDetails(!showsDetails)}>{showsDetails ? "Conversation" : "Details"}</Button>
        </span>
      </Head>
      <div class={`desk-chat ${isOthers ? "others" : ""}`}>
        {standing && <Holding standing={standing} isOthers={isOthers} act={act} />}
        {standing?.failure && <FailureBar failure={standing.failure} changed={refresh} />}
        <TeamChat
          transport={transport}
          conversation={conversation}
          placeholder={standing?.handoff?.holder ? "Answer the contact" : "Answer, and so claim it"}
          details={(message) => !message.receipt && <OutgoingLine message={message} session={session} />}
        />
      </div>
      <Details session={session.id} notes={standing?.notes ?? []} noted={reload} />
    </div>
  );
}

interface HoldingProps {
  standing: Standing;
  isOthers: boolean;
  act(action: string, body?: unknown): Promise<unknown>;
}

function Holding({ standing: { with_staff, handoff, has_follow_up, failure }, isOthers, act }: HoldingProps) {
  const holder = handoff?.holder;
  const button = (action: string, text: string, kind?: "primary" | "quiet") => (
    <Button key={text} kind={kind} onClick={() => act(action)}>
      {text}
    </Button>
  );
  const bar = (state: string, ...buttons: ComponentChildren[]) => (
    <div class="holding row apart">
      <span role="status">{state}</span>
      <span class="row">{buttons}</span>
    </div>
  );

  if (isOthers) {
    return bar(
      `${holder} is answering.`,
      <Confirm
        plain="Take it"
        action="Take"
        subject={`it from ${holder}`}
        onConfirm={() => act("takeover", { force: true })}
      >
        {holder} can then no longer answer here.
      </Confirm>,
    );
  }
  if (holder) {
    return bar(
      "It is yours.",
      button("resolve", "Resolve", "primary"),
      button("handback", "Hand back"),
      button("release", "Release", "quiet"), // Where "Claim" was, so that a double click ends nothing.
    );
  }
  if (with_staff)
    return bar("Waiting for a person.", button("handback", "Hand back"), button("takeover", "Claim", "primary"));
  return bar(
    failure ? "The agent has the session." : "The agent is answering.",
    (has_follow_up || failure) && button("resolve", "Resolve"),
    button("takeover", "Take over"),
  );
}
