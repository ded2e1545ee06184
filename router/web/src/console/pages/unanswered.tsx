import found from "all:../insight/actions";
import { useCallback, useState } from "preact/hooks";
import type { Get, Unanswered } from "../../server";
import { LIST_SECONDS, usePages, useRepeat, withQuery } from "../api";
import { AgentFilter } from "../insight/AgentFilter";
import type { Action } from "../insight/unanswered";
import { useMe } from "../me";
import { inOrder, type Page } from "../plugin";
import { channelTitle } from "../sessions/session";
import { Button } from "../ui/Button";
import { Badge, Empty, Loaded, Sheet, Time, type Tone } from "../ui/blocks";
import { Select } from "../ui/fields";
import "../insight/insight.css";

const ICON = "M9.5 9.5a2.5 2.5 0 1 1 3.6 2.2c-.7.4-1.1 1-1.1 1.8M12 16.7v.1M21 12a9 9 0 1 1-18 0 9 9 0 0 1 18 0z";
const ACTIONS = inOrder<Action>(found);

const KINDS: Record<Unanswered["kind"], [string, Tone]> = {
  empty_search: ["Empty search", "warn"],
  thumbs_down: ["Thumbs down", "bad"],
  handoff: ["Handoff", "accent"],
};

export default {
  path: "unanswered",
  title: "Unanswered",
  right: "read",
  menu: { group: "Work", order: 45, icon: ICON },
  View,
} satisfies Page;

function View() {
  const [agent, setAgent] = useState("");
  const [kind, setKind] = useState("");
  const list = usePages(
    withQuery("/api/unanswered", { agent, kind }),
    (page: Get<"/api/unanswered">) => page.unanswered,
  );
  // An entry that goes would take its dialog along, and what is typed there.
  const refresh = useCallback(() => document.querySelector("dialog") ?? list.reload(), [list.reload]);
  useRepeat(refresh, LIST_SECONDS);
  const kinds = Object.entries(KINDS).map(([value, [title]]) => [value, title] as const);
  return (
    <Sheet title="Unanswered" lead="Where a search found nothing, a reply got a thumb down, or a person took over.">
      <div class="filters insight-filters">
        <AgentFilter value={agent} onChange={setAgent} />
        <Select label="Kind" options={[["", "All kinds"], ...kinds]} value={kind} onChange={setKind} />
        <a class="button" href={withQuery("/api/unanswered.csv", { agent, kind })} download>
          Export CSV
        </a>
      </div>
      <Loaded from={list}>
        {(entries) => (
          <>
            {!entries.length && (
              <Empty
                icon={ICON}
                title="Nothing is open"
                lead="Questions that an agent could not answer will stand here."
              />
            )}
            <ul class="list">
              {entries.map((entry) => (
                <Entry key={entry.id} entry={entry} reload={list.reload} />
              ))}
            </ul>
            {list.more && <Button onClick={list.more}>Show older</Button>}
          </>
        )}
      </Loaded>
    </Sheet>
  );
}

function Entry({ entry, reload }: { entry: Unanswered; reload(): Promise<void> }) {
  const { rights } = useMe();
  const { kind, agent, channel, version, session_id, question, reply, query, created_at } = entry;
  const [title, tone] = KINDS[kind];
  return (
    <li class="item unanswered">
      <div class="row muted small">
        <Badge tone={tone}>{title}</Badge>
        <p>
          {agent}, version {version} · {channelTitle(channel)} · <Time seconds={created_at} />
        </p>
      </div>
      <p class="excerpt question" dir="auto">
        {question}
      </p>
      {query && <p class="excerpt muted">Searched for: {query}</p>}
      {reply && <p class="excerpt muted">Replied: {reply}</p>}
      <div class="row">
        <a class="button quiet" href={`#/sessions/${session_id}`}>
          Open session
        </a>
        {ACTIONS.filter(({ right }) => rights.includes(right)).map(({ View }) => (
          <View entry={entry} reload={reload} />
        ))}
      </div>
    </li>
  );
}
