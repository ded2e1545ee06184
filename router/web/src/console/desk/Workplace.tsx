// One session on the desk: its conversation, who holds it, and what is known of the contact.

import { useState } from "preact/hooks";
import { Head } from "../sessions/Head";
import { type Opened, OpenSession } from "../sessions/OpenSession";
import { OutgoingLine } from "../sessions/Receipt";
import { channelTitle, contactTitle } from "../sessions/session";
import { Button } from "../ui/Button";
import { Details } from "./Details";
import { StaffChat } from "./StaffChat";

interface Props {
  id: string;
  /** Tells the queue that something has changed. */
  changed(): unknown;
}

export function Workplace({ id, changed }: Props) {
  return (
    <OpenSession id={id} list="#/desk">
      {(opened) => <Open {...opened} changed={() => Promise.all([opened.changed(), changed()])} />}
    </OpenSession>
  );
}

function Open(opened: Opened) {
  const { session, standing, changed } = opened;
  const [showsDetails, setShowsDetails] = useState(false);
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
      <StaffChat
        {...opened}
        details={(message) => !message.receipt && <OutgoingLine message={message} session={session} />}
      />
      <Details session={session.id} standing={standing} changed={changed} />
    </div>
  );
}
