import { useState } from "preact/hooks";
import type { Get, Invitation } from "../../server";
import { api, path, useLoad, useSettled, withQuery } from "../api";
import { useMe } from "../me";
import { channelTitle } from "../sessions/session";
import { Button } from "../ui/Button";
import { Badge, Card, Item, Loaded } from "../ui/blocks";
import { Copy } from "../ui/Copy";
import { Confirm, Dialog } from "../ui/Dialog";
import { Text } from "../ui/fields";
import { type ContactProps, type Listed, nameOf, userTitle, whereabouts } from "./contact";

export function Identities({ contact, reload }: ContactProps) {
  const url = path`/api/contacts/${contact.id}`;
  const [linking, setLinking] = useState(false);
  const [invitation, setInvitation] = useState<Invitation>();
  const actions = useMe().rights.includes("edit") && (
    <>
      <Button onClick={async () => setInvitation(await api.post(`${url}/invitation`))}>Invite</Button>
      <Button onClick={() => setLinking(true)}>Link</Button>
    </>
  );
  return (
    <Card title="Identities" actions={actions}>
      <ul class="list">
        {contact.identities.map((identity) => (
          <Item
            key={JSON.stringify(identity)}
            title={
              <>
                <span class="breakable">{userTitle(identity)}</span>
                {identity.verified && <Badge tone="good">Verified</Badge>}
              </>
            }
            lead={`${identity.agent} · ${channelTitle(identity.channel)}`}
            actions={
              contact.identities.length > 1 && (
                <Confirm
                  plain="Unlink"
                  action="Unlink"
                  subject={userTitle(identity)}
                  onConfirm={() => api.post(`${url}/unlink`, identity).then(reload)}
                >
                  It becomes a contact of its own, with its sessions and the key events opened in them. The attributes
                  stay here.
                </Confirm>
              )
            }
          />
        ))}
      </ul>
      {linking && <Link contact={contact} reload={reload} close={() => setLinking(false)} />}
      {invitation && (
        <Dialog title="Invite to link a chat" onClose={() => setInvitation(undefined)}>
          <p>
            {invitation.ways.length
              ? "Whoever uses one of these becomes this contact, so give it to nobody else. It works once, for 15 minutes."
              : "This contact's agent has no working channel on Telegram or Slack."}
          </p>
          {invitation.ways.map(({ channel, url, message }) => (
            <Copy
              label={url ? `Link for ${channel}` : `To send to the bot of ${channel}`}
              value={url ?? message ?? ""}
            />
          ))}
        </Dialog>
      )}
    </Card>
  );
}

function Link({ contact, reload, close }: ContactProps & { close(): void }) {
  const [q, setQ] = useState("");
  const found = useLoad<Get<"/api/contacts">>(withQuery("/api/contacts", { q: useSettled(q.trim()), limit: 8 }));
  const link = (other: Listed) =>
    api.post(path`/api/contacts/${contact.id}/link`, { contact: other.id }).then(reload).then(close);
  return (
    <Dialog title={`Who else is ${nameOf(contact)}?`} onClose={close}>
      <Text label="Search" maxLength={200} value={q} onChange={setQ} />
      <Loaded from={found}>
        {({ contacts }) => (
          <ul class="list">
            {contacts
              .filter(({ id }) => id !== contact.id)
              .map((other) => (
                <Item
                  key={other.id}
                  title={nameOf(other)}
                  lead={whereabouts(other)}
                  actions={
                    <Confirm plain="Link" action="Link" subject={nameOf(other)} onConfirm={() => link(other)}>
                      The agent will tell each what it knows of the other, and use tools in their name. Be sure that
                      they are one person.
                    </Confirm>
                  }
                />
              ))}
          </ul>
        )}
      </Loaded>
    </Dialog>
  );
}
