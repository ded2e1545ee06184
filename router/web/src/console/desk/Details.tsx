import { useEffect } from "preact/hooks";
import type { Contact, SessionView, Standing } from "../../server";
import { path, useLoad } from "../api";
import { Attributes } from "../contacts/Attributes";
import { nameOf, whereabouts } from "../contacts/contact";
import { KeyEvents } from "../contacts/KeyEvents";
import { Card, Loaded, Time } from "../ui/blocks";
import { Notes } from "./Notes";

const REFRESH_SECONDS = 5;

interface Props {
  session: string;
  standing: Standing;
  changed(): Promise<unknown>;
}

export function Details({ session, standing, changed }: Props) {
  const loading = useLoad<Contact>(path`/api/contacts/${session}`, REFRESH_SECONDS);
  useEffect(() => void (loading.data && loading.reload()), [standing.has_follow_up]);
  const reload = () => Promise.all([loading.reload(), changed()]); // A follow-up is one of the key events.
  return (
    <aside class="desk-details" aria-label="Details">
      <Verified session={session} />
      <Notes session={session} notes={standing.notes} changed={changed} />
      <Loaded from={loading}>
        {(contact) => (
          <>
            <KeyEvents contact={contact} reload={reload} />
            <Attributes contact={contact} reload={reload} />
            <Card title="Contact" lead={whereabouts(contact)}>
              <a class="breakable" href={`#/contacts/${contact.id}`}>
                All about {nameOf(contact)}
              </a>
            </Card>
          </>
        )}
      </Loaded>
    </aside>
  );
}

/** It belongs to the session, so the contact's attributes do not show it. */
function Verified({ session }: { session: string }) {
  const verification = useLoad<SessionView>(path`/api/sessions/${session}`, REFRESH_SECONDS).data?.verification;
  if (!verification) return null;
  const { tool, values, until } = verification;
  return (
    <Card title="Verified in the chat">
      <p class="breakable">
        {Object.entries(values).map(([name, value]) => (
          <span key={name}>
            {name.replace(/^attributes\./, "")}: <bdi>{`${value}`}</bdi>
            <br />
          </span>
        ))}
        <span class="muted">
          By {tool}. It {until * 1000 > Date.now() ? "lapses" : "lapsed"} <Time seconds={until} />.
        </span>
      </p>
    </Card>
  );
}
