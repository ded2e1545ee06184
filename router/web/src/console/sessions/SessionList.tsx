import { useState } from "preact/hooks";
import { useLoad, usePages, useRepeat, useSettled, withQuery } from "../api";
import { Button } from "../ui/Button";
import { Badge, Loaded, Time } from "../ui/blocks";
import { Select, Text } from "../ui/fields";
import { ICONS } from "../ui/Icon";
import { channelTitle, contactTitle, type Session } from "./session";

const STATES = { with_staff: "With staff", unanswered: "Unanswered", undelivered: "Undelivered" };
const PAGE = 50;
const REFRESH_SECONDS = 5;

interface Found extends Session {
  states: (keyof typeof STATES)[];
  message: { role: string; text: string } | null;
}

export function SessionList({ chosen }: { chosen?: string }) {
  const choices = useLoad<{ agents: string[]; channels: string[] }>("/api/search/choices").data;
  const [q, setQ] = useState("");
  const [filter, setFilter] = useState({ agent: "", channel: "", state: "" });
  const query = { q: useSettled(q.trim()), ...filter };
  const found = usePages<Found>(withQuery("/api/search/sessions", { ...query, limit: PAGE }), "sessions");
  useRepeat(found.reload, found.isFirstPage ? REFRESH_SECONDS : undefined);
  const narrow = (name: keyof typeof filter) => ({
    value: filter[name],
    onChange: (value: string) => setFilter({ ...filter, [name]: value }),
  });
  const channels = choices?.channels.map((name) => [name, channelTitle(name)] as const) ?? [];
  const isNarrowed = Object.values(query).some(Boolean);
  return (
    <div class="session-list">
      <search class="stack">
        <div class="row apart">
          <h1>Sessions</h1>
          <div class="row">
            <a class="button quiet" href="#/archives">
              Archived
            </a>
            <Button kind="quiet" icon={ICONS.again} label="Refresh" onClick={found.reload} />
          </div>
        </div>
        <div class="unlabelled">
          <Text label="Search" placeholder="Search messages and contacts" maxLength={200} value={q} onChange={setQ} />
        </div>
        <div class="filters unlabelled">
          <Select label="Agent" options={[["", "All agents"], ...(choices?.agents ?? [])]} {...narrow("agent")} />
          <Select label="Channel" options={[["", "All channels"], ...channels]} {...narrow("channel")} />
          <Select label="State" options={[["", "Any state"], ...Object.entries(STATES)]} {...narrow("state")} />
        </div>
      </search>
      <div class="session-results">
        <Loaded from={found}>
          {(sessions) => (
            <>
              {!sessions.length && (
                <p class="empty muted" role="status">
                  {isNarrowed
                    ? "No session fits this search."
                    : "No sessions yet. They appear here when someone writes to a published agent."}
                </p>
              )}
              <ul>
                {sessions
                  .filter(({ id }, place) => sessions.findIndex((other) => other.id === id) === place)
                  .map((session) => (
                    <Row key={session.id} session={session} isChosen={session.id === chosen} />
                  ))}
              </ul>
              {found.more && <Button onClick={found.more}>Show older</Button>}
            </>
          )}
        </Loaded>
      </div>
    </div>
  );
}

function Row({ session, isChosen }: { session: Found; isChosen: boolean }) {
  return (
    <li>
      <a href={`#/sessions/${session.id}`} aria-current={isChosen ? "page" : undefined}>
        <span class="session-line">
          <strong class="clipped">{contactTitle(session)}</strong>
          <Time seconds={session.updated_at} />
        </span>
        <span class="session-excerpt">{session.message && excerpt(session.message)}</span>
        <span class="row muted small">
          {session.agent} · {channelTitle(session.channel)}
          {session.states.map((state) => (
            <Badge tone={state === "with_staff" ? "accent" : "bad"}>{STATES[state]}</Badge>
          ))}
        </span>
      </a>
    </li>
  );
}

function excerpt({ role, text }: { role: string; text: string }): string {
  return role === "user" ? text : `${role === "staff" ? "Team" : "Agent"}: ${text.replaceAll("**", "")}`;
}
