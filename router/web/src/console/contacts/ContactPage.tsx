import { saveFile } from "../../chat/files";
import type { Contact } from "../../server";
import { api, ask, path, useLoad } from "../api";
import { useMe } from "../me";
import { go } from "../route";
import { channelTitle } from "../sessions/session";
import { Button } from "../ui/Button";
import { Badge, Card, Item, Loaded, Sheet, Time } from "../ui/blocks";
import { Confirm } from "../ui/Dialog";
import { toast } from "../ui/toast";
import { Attributes } from "./Attributes";
import { nameOf } from "./contact";
import { Identities } from "./Identities";
import { KeyEvents } from "./KeyEvents";

export function ContactPage({ id }: { id: string }) {
  const loading = useLoad<Contact>(path`/api/contacts/${id}`, 10);
  const { data, reload } = loading;
  const mayErase = useMe().rights.includes("edit");
  return (
    <Sheet
      title={data ? nameOf(data) : "Contact"}
      lead={<a href="#/contacts">All contacts</a>}
      actions={data && mayErase && <Privacy contact={data} />}
    >
      <Loaded from={loading}>
        {(contact) => (
          <div class="cards halves">
            <div class="stack">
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

function Sessions({ contact: { sessions } }: { contact: Contact }) {
  return (
    <Card title="Sessions">
      {!sessions.length && <p class="muted">There are none.</p>}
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
      </ul>
    </Card>
  );
}

function Privacy({ contact }: { contact: Contact }) {
  const url = path`/api/contacts/${contact.id}`;
  const download = async () => {
    const response = await ask(`${url}/export`, { method: "POST" });
    saveFile(await response.blob(), `${contact.id}.zip`);
  };
  const erase = async () => {
    await api.delete(url);
    toast("The contact has been erased.");
    go("/contacts");
  };
  return (
    <>
      <Button onClick={download}>Export</Button>
      <Confirm plain="Erase" action="Erase" subject={nameOf(contact)} onConfirm={erase}>
        Their sessions, files, attributes and key events are deleted for good, and so is what they wrote in groups.
        Backups, the chat platform and the model's provider keep their own copies.
      </Confirm>
    </>
  );
}
