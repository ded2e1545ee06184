import { useEffect, useState } from "preact/hooks";
import type { Archive, Archives, Chats, ListedChat } from "../../server";
import { usePages, useRepeat, useSettled, withQuery } from "../api";
import { Results } from "../sessions/Results";
import { Time } from "../ui/blocks";
import { Text } from "../ui/fields";
import { ICONS, Icon } from "../ui/Icon";

const REFRESH_SECONDS = 15;

type Listed = Pick<ListedChat | Archive, "id" | "title" | "updated_at"> & Partial<Pick<ListedChat, "excerpt">>;

/** It is read again whenever `changes` counts up. */
export function ChatList({ chosen, changes }: { chosen?: string; changes: number }) {
  const [q, setQ] = useState("");
  const [archived, setArchived] = useState(false);
  const wanted = useSettled(q.trim());
  const url = withQuery(archived ? "/api/me/archives" : "/api/chats", { q: wanted });
  const found = usePages(url, (page: Chats | Archives): Listed[] => ("chats" in page ? page.chats : page.archives));
  useRepeat(found.reload, found.isFirstPage ? REFRESH_SECONDS : undefined);
  useEffect(() => void (changes && found.reload()), [changes]);
  const tab = (text: string, value: boolean) => (
    <button type="button" aria-pressed={archived === value} onClick={() => setArchived(value)}>
      {text}
    </button>
  );
  const none = archived ? "Archived chats are kept here." : "No chats yet. Nobody else can read yours.";
  return (
    <div class="session-list">
      <search class="stack">
        <div class="row apart">
          <h1>Chat</h1>
          <a class="button" href="#/chats/new">
            <Icon path={ICONS.plus} /> New chat
          </a>
        </div>
        <div class="unlabelled">
          <Text
            label="Search"
            placeholder={archived ? "Search titles" : "Search titles and messages"}
            maxLength={200}
            value={q}
            onChange={setQ}
          />
        </div>
        <div class="switch">
          {tab("Recent", false)}
          {tab("Archived", true)}
        </div>
      </search>
      <Results found={found} none={wanted ? "No chat fits this search." : none} page="chats" chosen={chosen}>
        {({ title, updated_at, excerpt }) => (
          <>
            <strong class="clipped">{title || "New chat"}</strong>
            {excerpt && <span class="session-excerpt small">{excerpt}</span>}
            <span class="muted small">
              <Time seconds={updated_at} />
            </span>
          </>
        )}
      </Results>
    </div>
  );
}
