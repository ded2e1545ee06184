import { useRef } from "preact/hooks";
import { randomId } from "../../chat/transport";
import { useUnsentText } from "../../chat/unsent";
import type { Note } from "../../server";
import { api, path } from "../api";
import { unsentKeys } from "../sessions/session";
import { Card, Time } from "../ui/blocks";
import { Form } from "../ui/Form";
import { Text } from "../ui/fields";

interface Props {
  session: string;
  notes: Note[];
  changed(): Promise<unknown>;
}

export function Notes({ session, notes, changed }: Props) {
  const [text, setText] = useUnsentText(unsentKeys(session).note);
  // It lasts until the server has confirmed the note, so that another attempt adds no second one.
  const [keptKey, keepKey] = useUnsentText(unsentKeys(session).noteAttempt);
  const typed = useRef(text);
  typed.current = text;
  const add = async () => {
    if (!text.trim()) return;
    const key = keptKey || randomId();
    keepKey(key);
    await api.post(path`/api/sessions/${session}/notes`, { text }, { "Idempotency-Key": key });
    keepKey("");
    if (typed.current.startsWith(text)) setText(typed.current.slice(text.length).trimStart());
    await changed();
  };
  return (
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
          maxLength={10_000}
          value={text}
          onChange={setText}
        />
      </Form>
    </Card>
  );
}
