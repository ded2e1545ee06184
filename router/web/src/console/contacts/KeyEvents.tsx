import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { KeyEvent } from "../../server";
import { api, path } from "../api";
import { inWords } from "../format";
import { Button } from "../ui/Button";
import { Badge, Card, Fold, Note, Time } from "../ui/blocks";
import { Confirm, Dialog } from "../ui/Dialog";
import { Form } from "../ui/Form";
import { Select, Text } from "../ui/fields";
import { ICONS } from "../ui/Icon";
import type { ContactProps } from "./contact";

const worded = (values: string[]) => values.map((value) => [value, inWords(value)] as const);
const PRIORITIES = worded(["low", "normal", "high", "urgent"]);
const STATUSES = worded(["open", "pending", "resolved"]);

export function KeyEvents({ contact, reload }: ContactProps) {
  const [editing, edit] = useState<{ event?: KeyEvent }>();
  const shown = (events: KeyEvent[]) =>
    events.map((event) => (
      <KeyEventText key={event.id} event={event}>
        <Button kind="quiet" label={`Edit ${event.type}`} onClick={() => edit({ event })}>
          Edit
        </Button>
      </KeyEventText>
    ));
  const resolved = contact.key_events.filter(({ status }) => status === "resolved");
  const others = contact.key_events.filter(({ status }) => status !== "resolved");
  return (
    <Card title="Key events" actions={<Button icon={ICONS.plus} label="New key event" onClick={() => edit({})} />}>
      {others.length ? shown(others) : <p class="muted">None is open.</p>}
      {resolved.length > 0 && <Fold title={`${resolved.length} resolved`}>{shown(resolved)}</Fold>}
      {editing && <Edit contact={contact} reload={reload} {...editing} close={() => edit(undefined)} />}
    </Card>
  );
}

export function KeyEventText({ event, children }: { event: KeyEvent; children?: ComponentChildren }) {
  return (
    <div class="key-event">
      <div class="row apart">
        <span class="row">
          <strong>{inWords(event.type)}</strong>
          {event.priority !== "normal" && (
            <Badge tone={({ low: undefined, high: "warn", urgent: "bad" } as const)[event.priority]}>
              {inWords(event.priority)}
            </Badge>
          )}
          {event.status === "pending" && <Badge>Pending</Badge>}
          {event.verified && <Badge tone="good">By the team</Badge>}
        </span>
        {children}
      </div>
      <p>{event.summary}</p>
      {event.reach_at && (
        <p>
          Reach at <strong>{event.reach_at}</strong>
        </p>
      )}
      <p class="muted small">
        {event.agent} · <Time seconds={event.updated_at} />
      </p>
    </div>
  );
}

function Edit({ contact, reload, event, close }: ContactProps & { event?: KeyEvent; close(): void }) {
  const agents = [...new Set([...contact.sessions, ...contact.identities].map(({ agent }) => agent))];
  const blank = { agent: agents[0] ?? "", type: "", summary: "", priority: "normal", status: "open" };
  const [changed, setChanged] = useState<Partial<typeof blank>>({});
  const values = { ...blank, ...event, ...changed };
  const bound = (name: keyof typeof blank) => ({
    label: inWords(name),
    value: values[name],
    onChange: (value: string) => setChanged({ ...changed, [name]: value }),
  });
  const now = contact.key_events.find(({ id }) => id === event?.id)?.summary;
  const isOvertaken = now && now !== event?.summary && now !== changed.summary;
  const url = path`/api/key-events/${event?.id ?? ""}`;
  const done = (request: Promise<unknown>) => request.then(reload).then(close);
  const save = () =>
    done(
      event
        ? api.put(url, { ...changed, summary_was: changed.summary && now })
        : api.post(path`/api/contacts/${contact.id}/key-events`, values),
    );
  return (
    <Dialog title={event ? "Edit key event" : "New key event"} onClose={close}>
      <Form submit="Save" onSubmit={save}>
        {!event && agents.length > 1 && <Select {...bound("agent")} options={agents} />}
        <Text {...bound("type")} required maxLength={60} placeholder="complaint" />
        <Text
          {...bound("summary")}
          required
          maxLength={1000}
          rows={4}
          hint="The agent reads this, and may tell the contact."
        />
        {isOvertaken && <Note tone="warn">Meanwhile the summary has become: {now}</Note>}
        <div class="filters">
          <Select {...bound("priority")} options={PRIORITIES} />
          <Select {...bound("status")} options={STATUSES} />
        </div>
      </Form>
      {event && (
        <div class="row">
          <Confirm plain="Delete" action="Delete" subject="this key event" onConfirm={() => done(api.delete(url))}>
            It is gone for good. To keep a record of it, resolve it instead.
          </Confirm>
        </div>
      )}
    </Dialog>
  );
}
