import { useState } from "preact/hooks";
import type { Found, Get } from "../../server";
import { LIST_SECONDS, useLoad, usePages, useRepeat, useSettled, withQuery } from "../api";
import { Button } from "../ui/Button";
import { Badge, Time } from "../ui/blocks";
import { Select, Text } from "../ui/fields";
import { ICONS } from "../ui/Icon";
import { Results } from "./Results";
import { channelTitle, contactTitle } from "./session";

const STATES = { with_staff: "With staff", unanswered: "Unanswered", undelivered: "Undelivered" };
const PAGE = 50;
const REFRESH_SECONDS = 5;

export function SessionList({ chosen }: { chosen?: string }) {
  const choices = useLoad("/api/search/choices").data;
  const [q, setQ] = useState("");
  const [filter, setFilter] = useState({ agent: "", channel: "", state: "" });
  const query = { q: useSettled(q.trim()), ...filter };
  const found = usePages(
    withQuery("/api/search/sessions", { ...query, limit: PAGE }),
    (page: Get<"/api/search/sessions">) => page.sessions,
  );
  useRepeat(found.reload, found.isFirstPage ? REFRESH_SECONDS : LIST_SECONDS);
  const narrow = (name: keyof typeof filter) => ({
    value: filter[name],
    onChange: (value: string) => setFilter({ ...filter, [name]: value }),
  });
  const channels = choices?.channels.map((name) => [name, channelTitle(name)] as const) ?? [];
  const none = Object.values(query).some(Boolean)
    ? "No session fits this search."
    : "No sessions yet. They appear here when someone writes to a published agent.";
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
      <Results found={found} none={none} page="sessions" chosen={chosen}>
        {(session) => <Row session={session} />}
      </Results>
    </div>
  );
}

function Row({ session }: { session: Found }) {
  return (
    <>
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
    </>
  );
}

function excerpt({ role, text }: { role: string; text: string }): string {
  return role === "user" ? text : `${role === "staff" ? "Team" : "Agent"}: ${text.replaceAll("**", "")}`;
}
