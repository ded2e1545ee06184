// The archived sessions. The sessions page leads here.

import { useMemo, useState } from "preact/hooks";
import { useConversation } from "../../chat/Chat";
import type { Archive, Get } from "../../server";
import { api, LIST_SECONDS, path, useLoad, usePages, useRepeat, useSettled, withQuery } from "../api";
import { ArchivedBar, BOX } from "../archives/ArchivedBar";
import { PERSON } from "../contacts/contact";
import { useMe } from "../me";
import type { Page } from "../plugin";
import { go, useTitle } from "../route";
import { Head } from "../sessions/Head";
import { Results } from "../sessions/Results";
import { channelTitle } from "../sessions/session";
import { TeamChat } from "../sessions/TeamChat";
import { TurnDetails } from "../sessions/Turn";
import { archiveTransport } from "../sessions/transports";
import { Empty, Loaded, Time } from "../ui/blocks";
import { Confirm } from "../ui/Dialog";
import { Text } from "../ui/fields";
import { ICONS, Icon } from "../ui/Icon";
import "../sessions/sessions.css";

export default { path: "archives", title: "Archived sessions", right: "desk", View } satisfies Page;

function View({ rest: [id] }: { rest: string[] }) {
  useTitle("Archived sessions");
  const [q, setQ] = useState("");
  const found = usePages(
    withQuery("/api/archives", { q: useSettled(q.trim()) }),
    (page: Get<"/api/archives">) => page.archives,
  );
  useRepeat(found.reload, found.isFirstPage ? LIST_SECONDS : undefined);
  return (
    <div class={`sessions ${id ? "chosen" : ""}`}>
      <div class="session-list">
        <search class="stack">
          <div class="row">
            <a class="button quiet square" href="#/sessions" aria-label="Live sessions">
              <Icon path={ICONS.back} />
            </a>
            <h1>Archived sessions</h1>
          </div>
          <div class="unlabelled">
            <Text label="Search" placeholder="Search titles" maxLength={200} value={q} onChange={setQ} />
          </div>
        </search>
        <Results found={found} none={q ? "No title fits this search." : "None yet."} page="archives" chosen={id}>
          {({ title, agent, channel, updated_at }) => (
            <>
              <span class="session-excerpt">{title}</span>
              <span class="muted small">
                {agent} · {channelTitle(channel)} · <Time seconds={updated_at} />
              </span>
            </>
          )}
        </Results>
      </div>
      <section class="session" aria-label="Archived session">
        {id ? (
          <Current key={id} id={id} reload={found.reload} />
        ) : (
          <Empty icon={BOX} title="Choose an archive" lead="You can read it without restoring it." />
        )}
      </section>
    </div>
  );
}

interface Props {
  id: string;
  reload(): Promise<void>;
}

function Current({ id, reload }: Props) {
  const archive = useLoad<Archive>(path`/api/archives/${id}`, LIST_SECONDS);
  if (archive.isGone)
    return (
      <Empty
        icon={BOX}
        title="This archive is gone"
        lead="It has been restored or deleted."
        actions={
          <a class="button" href="#/archives">
            Back to the list
          </a>
        }
      />
    );
  return <Loaded from={archive}>{({ title }) => <Open id={id} title={title} reload={reload} />}</Loaded>;
}

function Open({ id, title, reload }: Props & { title: string }) {
  const url = path`/api/sessions/${id}`;
  const mayEdit = useMe().rights.includes("edit");
  const transport = useMemo(() => archiveTransport(id), [id]);
  const remove = async () => {
    await api.delete(`${url}/archive`);
    await reload();
    go("/archives");
  };
  return (
    <>
      <Head title={title} back={{ href: "#/archives", label: "All archives" }}>
        <a class="button quiet square" href={`#/contacts/${id}`} aria-label="Open the contact" title="Open the contact">
          <Icon path={PERSON} />
        </a>
        {mayEdit && (
          <Confirm action="Delete" subject="this archive" onConfirm={remove}>
            Its messages and attachments are deleted for good.
          </Confirm>
        )}
      </Head>
      <TeamChat
        transport={transport}
        details={(_, turn) => <TurnDetails turn={turn} />}
        conversation={useConversation(transport, "staff")}
        instead={<ArchivedBar url={url} onRestored={mayEdit ? () => go(`/sessions/${id}`) : undefined} />}
      />
    </>
  );
}
