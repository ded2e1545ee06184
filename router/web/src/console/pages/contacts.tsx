import { useState } from "preact/hooks";
import type { Get } from "../../server";
import { api, LIST_SECONDS, useLoad, usePages, useRepeat, useSettled, withQuery } from "../api";
import { ContactPage } from "../contacts/ContactPage";
import { eachOnce, nameOf, PERSON, whereabouts, whoseEvent } from "../contacts/contact";
import { KeyEventText } from "../contacts/KeyEvents";
import type { Page } from "../plugin";
import { go } from "../route";
import { channelTitle } from "../sessions/session";
import { Button } from "../ui/Button";
import { Card, Empty, Item, Loaded, Sheet } from "../ui/blocks";
import { Dialog } from "../ui/Dialog";
import { Form } from "../ui/Form";
import { Select, Text } from "../ui/fields";
import "../contacts/contacts.css";

export default {
  path: "contacts",
  title: "Contacts",
  right: "desk",
  menu: { group: "Work", order: 25, icon: PERSON },
  View: ({ rest: [id] }) => (id ? <ContactPage key={id} id={id} /> : <Directory />),
} satisfies Page;

function Directory() {
  const [q, setQ] = useState("");
  const [finding, setFinding] = useState(false);
  const found = usePages(
    withQuery("/api/contacts", { q: useSettled(q.trim()) }),
    (page: Get<"/api/contacts">) => page.contacts,
  );
  useRepeat(found.reload, LIST_SECONDS);
  return (
    <Sheet
      title="Contacts"
      lead="The people of whom something is kept beyond their sessions. The search finds everyone who has written."
      actions={<Button onClick={() => setFinding(true)}>Find by ID</Button>}
    >
      <div class="cards halves">
        <div class="stack">
          <search class="unlabelled">
            <Text
              label="Search"
              placeholder="Search names, IDs, attributes and messages"
              maxLength={200}
              value={q}
              onChange={setQ}
            />
          </search>
          <Loaded from={found}>
            {(contacts) => (
              <>
                {!contacts.length && (
                  <Empty
                    icon={PERSON}
                    title={q ? "Nobody fits this search" : "No contacts yet"}
                    lead={!q && "A person appears here with their first attribute, key event or link."}
                  />
                )}
                <ul class="list">
                  {eachOnce(contacts).map((contact) => (
                    <Item
                      key={contact.id}
                      title={<a href={`#/contacts/${contact.id}`}>{nameOf(contact)}</a>}
                      lead={whereabouts(contact)}
                    />
                  ))}
                </ul>
                {found.more && <Button onClick={found.more}>Show more</Button>}
              </>
            )}
          </Loaded>
        </div>
        {!q && <Unresolved />}
      </div>
      {finding && <Find close={() => setFinding(false)} />}
    </Sheet>
  );
}

function Unresolved() {
  const events = usePages("/api/key-events?limit=20", (page: Get<"/api/key-events">) => page.key_events);
  useRepeat(events.reload, LIST_SECONDS);
  if (!events.data?.length) return null;
  return (
    <Card title="Unresolved key events">
      {events.data.map((event) => (
        <KeyEventText key={event.id} event={event}>
          <a href={`#/contacts/${event.contact_id}`}>{whoseEvent(event)}</a>
        </KeyEventText>
      ))}
      {events.more && <Button onClick={events.more}>Show older</Button>}
    </Card>
  );
}

function Find({ close }: { close(): void }) {
  const choices = useLoad("/api/search/choices");
  const [chosen, setChosen] = useState<{ agent?: string; channel?: string; user_id?: string }>({});
  const channels = [...(choices.data?.channels.filter((name) => !name.startsWith("@")) ?? []), "@api"];
  const { channel = channels[0] ?? "", agent = choices.data?.agents[0] ?? "", user_id = "" } = chosen;
  const set = (name: keyof typeof chosen) => (value: string) => setChosen({ ...chosen, [name]: value });
  const find = async () => {
    const whom = { channel, user_id: user_id.trim(), agent: channel === "@api" ? agent : undefined };
    go(`/contacts/${(await api.post("/api/contacts", { ...whom, create: false })).id}`);
  };
  return (
    <Dialog title="Find a person by ID" onClose={close}>
      <Loaded from={choices}>
        {({ agents }) => (
          <Form submit="Open" onSubmit={find}>
            <Select
              label="Channel"
              options={channels.map((name) => [name, channelTitle(name)])}
              value={channel}
              onChange={set("channel")}
            />
            {channel === "@api" && <Select label="Agent" options={agents} value={agent} onChange={set("agent")} />}
            <Text
              label="User ID"
              hint="What the channel calls the person. For the widget and the API, it is your own ID for them."
              required
              maxLength={200}
              value={user_id}
              onChange={set("user_id")}
            />
          </Form>
        )}
      </Loaded>
    </Dialog>
  );
}
