import type { ComponentChildren } from "preact";
import type { Failure, ListedKeyEvent, Overview, Waiting, WaitingAction } from "../../server";
import { whoseEvent } from "../contacts/contact";
import { useMe } from "../me";
import { channelTitle, contactTitle } from "../sessions/session";
import { Badge, Time } from "../ui/blocks";
import { AllFailures, STATES } from "./Failures";
import { needsAnswer } from "./overview";

interface Props {
  overview: Overview;
  chosen?: string;
  changed(): unknown;
}

export function Queue({ overview, chosen, changed }: Props) {
  const { sessions, follow_ups, failures, failures_total, actions, actions_total } = overview;
  const me = useMe();
  const rows = (fits: (holder: string | null) => boolean) =>
    sessions
      .filter(({ handoff }) => fits(handoff.holder_id))
      .map((session) => <SessionRow key={session.id} session={session} chosen={chosen} />);
  const isListedAsFailed = ({ reason, reach_at, opened_in }: ListedKeyEvent) =>
    reason === "failed" && !reach_at && failures.some(({ id }) => id === opened_in);
  if (![sessions, follow_ups, failures, actions].some(({ length }) => length))
    return <p class="empty muted">Nobody is waiting.</p>;
  return (
    <>
      <Group title="Waiting" rows={rows((holder) => !holder)} />
      <Group
        title="Actions"
        total={actions_total}
        rows={actions.map((action) => <ActionRow key={action.id} action={action} chosen={chosen} />)}
      />
      <Group title="Yours" rows={rows((holder) => holder === me.id)} />
      <Group
        title="Follow-ups"
        rows={follow_ups
          .filter((event) => !isListedAsFailed(event))
          .map((event) => <FollowUpRow key={event.id} event={event} chosen={chosen} />)}
      />
      <Group
        title="Failed"
        total={failures_total}
        rows={failures.map((failure) => <FailureRow key={failure.id} failure={failure} chosen={chosen} />)}
      >
        <AllFailures changed={changed} />
      </Group>
      <Group title="With colleagues" rows={rows((holder) => !!holder && holder !== me.id)} />
    </>
  );
}

interface GroupProps {
  title: string;
  rows: ComponentChildren[];
  total?: number;
  children?: ComponentChildren;
}

function Group({ title, rows, total = rows.length, children }: GroupProps) {
  if (!rows.length) return null;
  return (
    <section aria-label={title}>
      <h2 class="desk-group">
        {title} <Badge tone={["Waiting", "Actions", "Failed"].includes(title) ? "warn" : undefined}>{total}</Badge>
      </h2>
      {children}
      <ul>{rows}</ul>
    </section>
  );
}

function SessionRow({ session, chosen }: { session: Waiting; chosen?: string }) {
  const { id, handoff, last_role, last_text } = session;
  const isOthers = handoff.holder_id !== useMe().id;
  return (
    <li>
      <a href={`#/desk/${id}`} aria-current={id === chosen ? "page" : undefined}>
        <span class="session-line">
          <strong class="clipped">{contactTitle(session)}</strong>
          <Time seconds={handoff.holder ? session.updated_at : handoff.asked_at} />
        </span>
        <span class="session-excerpt">{last_role === "staff" ? `Team: ${last_text || "a file"}` : last_text}</span>
        <span class="row muted small">
          {session.agent} · {channelTitle(session.channel)}
          {handoff.holder && isOthers && <Badge>{handoff.holder}</Badge>}
          {needsAnswer(session) && <Badge tone="warn">Needs an answer</Badge>}
          {session.transferred && <Badge>In the help desk's queue</Badge>}
        </span>
      </a>
    </li>
  );
}

function ActionRow({ action, chosen }: { action: WaitingAction; chosen?: string }) {
  const { session_id, tool, status, cause } = action;
  return (
    <li>
      <a href={`#/desk/${session_id}`} aria-current={session_id === chosen ? "page" : undefined}>
        <span class="session-line">
          <strong class="clipped">{contactTitle(action)}</strong>
          <Time seconds={action.created_at} />
        </span>
        <span class="session-excerpt">
          <code>{tool}</code>
          {cause && ` · ${cause}`}
        </span>
        <span class="row muted small">
          {action.agent} · {channelTitle(action.channel)}
          {status === "unknown" ? <Badge tone="bad">Outcome unknown</Badge> : <Badge tone="warn">Needs approval</Badge>}
        </span>
      </a>
    </li>
  );
}

function FailureRow({ failure, chosen }: { failure: Failure; chosen?: string }) {
  const { id, state } = failure;
  return (
    <li>
      <a href={`#/desk/${id}`} aria-current={id === chosen ? "page" : undefined}>
        <span class="session-line">
          <strong class="clipped">{contactTitle(failure)}</strong>
          <Time seconds={failure.failed_at} />
        </span>
        <span class="session-excerpt">{failure.text}</span>
        <span class="row muted small">
          {failure.agent} · {channelTitle(failure.channel)}
          {(state === "queued" || state === "running") && <Badge tone="accent">{STATES[state]}</Badge>}
        </span>
      </a>
    </li>
  );
}

function FollowUpRow({ event, chosen }: { event: ListedKeyEvent; chosen?: string }) {
  const href = event.opened_in ? `#/desk/${event.opened_in}` : `#/contacts/${event.contact_id}`;
  return (
    <li>
      <a href={href} aria-current={event.opened_in === chosen ? "page" : undefined}>
        <span class="session-line">
          <strong class="clipped">{whoseEvent(event)}</strong>
          <Time seconds={event.updated_at} />
        </span>
        <span class="session-excerpt">{event.summary}</span>
        {event.asked && <q class="clipped muted">{event.asked}</q>}
        <span class="row muted small">
          {[event.agent, event.channel && channelTitle(event.channel)].filter(Boolean).join(" · ")}
          {event.status === "pending" && <Badge>Pending</Badge>}
          {event.reach_at && <Badge tone="accent">Left an address</Badge>}
        </span>
      </a>
    </li>
  );
}
