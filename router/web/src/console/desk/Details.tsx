import { useEffect, useState } from "preact/hooks";
import type { Contact, Standing } from "../../server";
import { api, explain, path, useLoad } from "../api";
import { Attributes } from "../contacts/Attributes";
import { nameOf, whereabouts } from "../contacts/contact";
import { KeyEvents } from "../contacts/KeyEvents";
import { Card, Loaded, Note, Time } from "../ui/blocks";
import { Form } from "../ui/Form";
import { Text } from "../ui/fields";

interface Props {
  session: string;
  notes: Standing["notes"];
  noted(): Promise<unknown>;
}

export function Details({ session, notes, noted }: Props) {
  const [found, setFound] = useState<{ id?: string; error?: string }>({});
  const [text, setText] = useState("");
  useEffect(() => {
    api.post("/api/contacts", { session }).then(setFound, (error) => setFound({ error: explain(error) }));
  }, [session]);
  const add = async () => {
    await api.post(path`/api/sessions/${session}/notes`, { text });
    setText("");
    await noted();
  };
  return (
    <aside class="desk-details" aria-label="Details">
      <Card title="Private notes">
        {notes.map(({ id, author, text, created_at }) => (
          <div key={id} class="desk-note">
            <p>{text}</p>
            <p class="small">
              {author ?? "The agent"} · <Time seconds={created_at} />
            </p>
          </div>
        ))}
        <Form submit="Add note" onSubmit={add}>
          <Text
            label="Note"
            placeholder="Only the team sees this"
            rows={1}
            required
            maxLength={10_000}
            value={text}
            onChange={setText}
          />
        </Form>
      </Card>
      {found.error && <Note tone="bad">{found.error}</Note>}
      {found.id && <Known id={found.id} />}
    </aside>
  );
}

function Known({ id }: { id: string }) {
  const loading = useLoad<Contact>(path`/api/contacts/${id}`, 5);
  return (
    <Loaded from={loading}>
      {(contact) => (
        <>
          <KeyEvents contact={contact} reload={loading.reload} />
          <Attributes contact={contact} reload={loading.reload} />
          <Card title="Contact" lead={whereabouts(contact)}>
            <a class="breakable" href={`#/contacts/${id}`}>
              All about {nameOf(contact)}
            </a>
          </Card>
        </>
      )}
    </Loaded>
  );
}
