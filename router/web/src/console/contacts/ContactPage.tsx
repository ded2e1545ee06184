import { saveFile } from "../../chat/files";
import type { Contact, Erased, Get } from "../../server";
import { api, ask, LIST_SECONDS, path, useLoad, withQuery } from "../api";
import { count } from "../format";
import { useMe } from "../me";
import { go } from "../route";
import { channelTitle } from "../sessions/session";
import { Button } from "../ui/Button";
import { Badge, Card, Item, Loaded, Note, Sheet, Time } from "../ui/blocks";
import { Confirm } from "../ui/Dialog";
import { toast } from "../ui/toast";
import { Attributes } from "./Attributes";
import { type ContactProps, nameOf, whereabouts } from "./contact";
import { Identities } from "./Identities";
import { KeyEvents } from "./KeyEvents";

export function ContactPage({ id }: { id: string }) {
  const loading = useLoad<Contact>(path`/api/contacts/${id}`, LIST_SECONDS);
  const { data, reload } = loading;
  const mayErase = useMe().rights.includes("edit");
  return (
    <Sheet
      title={data ? nameOf(data) : "Contact"}
      lead={<a href="#/contacts">All contacts</a>}
      actions={data && mayErase && <Privacy contact={data} reload={reload} />}
    >
      <Loaded from={loading}>
        {(contact) => (
          <div class="cards halves">
            <div class="stack">
              {contact.identities.map(
                ({ user_id }, place, all) =>
                  all.findIndex((it) => it.user_id === user_id) === place && (
                    <Namesakes key={user_id} contact={contact} userId={user_id} />
                  ),
              )}
              <Attributes contact={contact} reload={reload} />
              <KeyEvents contact={contact} reload={reload} />
            </div>
            <div class="stack">
              {contact.identities.length > 0 && <Identities contact={contact} reload={reload} />}
              <Sessions contact={contact} />
            </div>
          </div>
        )}
      </Loaded>
    </Sheet>
  );
}

/** One person often has the same ID in the widget and in the API, and those are two contacts until they are linked. */
function Namesakes({ contact, userId }: { contact: Contact; userId: string }) {
  const own = JSON.stringify(contact.identities);
  const found = useLoad<Get<"/api/contacts">>(withQuery("/api/contacts", { q: userId, limit: 10 }));
  const others = found.data?.contacts.filter(
    ({ identities }) =>
      identities.some(({ user_id }) => user_id === userId) &&
      !identities.some((it) => own.includes(JSON.stringify(it))),
  );
  return (
    <>
      {others?.map((other) => (
        <Note key={other.id} tone="warn">
          <a class="breakable" href={`#/contacts/${other.id}`}>
            {whereabouts(other)}
          </a>{" "}
          has the same ID, but is another contact. Export and Erase here do not cover it.
        </Note>
      ))}
    </>
  );
}

function Sessions({ contact: { sessions, archives } }: { contact: Contact }) {
  return (
    <Card title="Sessions">
      {!sessions.length && !archives.length && <p class="muted">There are none.</p>}
      <ul class="list">
        {sessions.map(({ id, agent, channel, with_staff, updated_at }) => (
          <Item
            key={id}
            title={
              <a href={`#/desk/${id}`}>
                {agent} · {channelTitle(channel)}
              </a>
            }
            lead={<Time seconds={updated_at} />}
            actions={with_staff && <Badge tone="accent">With staff</Badge>}
          />
        ))}
        {archives.map(({ id, agent, channel, updated_at }) => (
          <Item
            key={id}
            title={
              <a href={`#/archives/${id}`}>
                {agent} · {channelTitle(channel)}
              </a>
            }
            lead={<Time seconds={updated_at} />}
            actions={<Badge>Archived</Badge>}
          />
        ))}
      </ul>
    </Card>
  );
}

function Privacy({ contact, reload }: ContactProps) {
  const url = path`/api/contacts/${contact.id}`;
  const download = async () => {
    const response = await ask(`${url}/export`, { method: "POST" });
    saveFile(await response.blob(), `${contact.id}.zip`);
  };
  const erase = async () => {
    if (whereabouts(await api.get<Contact>(url)) !== whereabouts(contact)) {
      await reload();
      throw new Error("Someone has linked or unlinked this contact meanwhile, so nothing was erased. Read it again.");
    }
    const sessions = (await api.delete<Erased>(url)).sessions + contact.archives.length;
    toast(
      sessions
        ? `The contact has been erased from ${count(sessions, "session")}.`
        : "The contact has been erased. It had no sessions.",
    );
    go("/contacts");
  };
  return (
    <>
      <Button onClick={download}>Export</Button>
      <Confirm plain="Erase" action="Erase" subject={nameOf(contact)} onConfirm={erase}>
        {contact.identities.length > 0 && <strong class="breakable">{whereabouts(contact)}. </strong>}
        Their sessions, files, attributes and key events are deleted for good, and so is what they wrote in groups.
        Backups, the chat platform and the model's provider keep their own copies.
      </Confirm>
    </>
  );
}
