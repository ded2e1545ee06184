import type { Agent, Get } from "../../server";
import "../knowledge/knowledge.css";
import { useState } from "preact/hooks";
import { api, LIST_SECONDS, useLoad, withQuery } from "../api";
import { count, inWords } from "../format";
import { money } from "../insight/figures";
import { type Base, BOOK, isHybrid, urlOf } from "../knowledge/base";
import { Documents } from "../knowledge/Documents";
import { Settings } from "../knowledge/Settings";
import { Sources } from "../knowledge/Sources";
import { Tester } from "../knowledge/Tester";
import type { Page } from "../plugin";
import { go } from "../route";
import { Button } from "../ui/Button";
import { Badge, Empty, Item, Loaded, Note, Sheet } from "../ui/blocks";
import { Confirm } from "../ui/Dialog";
import { ICONS } from "../ui/Icon";

export default {
  path: "knowledge",
  title: "Knowledge",
  right: "read",
  menu: { group: "Resources", order: 15, icon: BOOK },
  View: ({ rest: [name] }) => <div class="knowledge">{name ? <OneBase key={name} name={name} /> : <AllBases />}</div>,
} satisfies Page;

function size({ documents, passages }: Base): string {
  return `${count(documents, "document")} · ${count(passages, "passage")}`;
}

function AllBases() {
  const list = useLoad("/api/knowledge", LIST_SECONDS);
  const [creating, setCreating] = useState(false);
  const add = (
    <Button kind="primary" icon={ICONS.plus} onClick={() => setCreating(true)}>
      New base
    </Button>
  );
  return (
    <Sheet
      title="Knowledge"
      lead="What agents look up and cite. Documents take effect at once, an agent's choice of bases at publish."
      actions={add}
    >
      <Loaded from={list}>
        {({ bases }) => (
          <>
            {!bases.length && (
              <Empty icon={BOOK} title="No knowledge yet" lead="Make a base, then add files or your help centre." />
            )}
            <ul class="list">
              {bases.map((base) => (
                <Item
                  key={base.name}
                  icon={BOOK}
                  title={
                    <>
                      <a href={`#/knowledge/${base.name}`}>{base.name}</a>
                      {isHybrid(base) && <Badge tone="accent">By meaning too</Badge>}
                    </>
                  }
                  lead={[size(base), base.description].filter(Boolean).join(" · ")}
                />
              ))}
            </ul>
            {creating && (
              <Settings
                taken={bases.map(({ name }) => name)}
                saved={(name) => go(`/knowledge/${name}`)}
                close={() => setCreating(false)}
              />
            )}
          </>
        )}
      </Loaded>
    </Sheet>
  );
}

function OneBase({ name }: { name: string }) {
  const loading = useLoad<Base>(urlOf(name), 3);
  const [editing, setEditing] = useState(false);
  const actions = loading.data && (
    <>
      <Button onClick={() => setEditing(true)}>Settings</Button>
      <Confirm
        action="Delete"
        subject={`the base ${name}`}
        onConfirm={() => api.delete(urlOf(name)).then(() => go("/knowledge"))}
      >
        All its documents and web sources are deleted. Versions that used it can no longer be rolled back to.
      </Confirm>
    </>
  );
  return (
    <Sheet
      title={name}
      lead={loading.data && `${size(loading.data)}. Changes reach customers at once.`}
      actions={actions}
    >
      <Loaded from={loading}>
        {(base) => (
          <>
            {base.without_vectors > 0 && (
              <Note tone={base.embedding_problem ? "warn" : "accent"}>
                Not yet found by meaning: {count(base.without_vectors, "document")}. {base.embedding_problem}
              </Note>
            )}
            {base.outdated > 0 && <Outdated key={base.outdated} base={base} />}
            <Unused base={name} />
            {base.passages > 0 && <Tester base={base} />}
            <Sources base={name} />
            <Documents base={base} changed={loading.reload} />
            {base.spent.map(({ work, tokens, cost }) => (
              <p class="hint">
                {inWords(work)} have taken {count(tokens, "token")} so far, for {money(cost, base.currency)}.
              </p>
            ))}
            {editing && <Settings base={base} saved={loading.reload} close={() => setEditing(false)} />}
          </>
        )}
      </Loaded>
    </Sheet>
  );
}

const NAMED = 10;

function Outdated({ base }: { base: Base }) {
  const url = withQuery(`${urlOf(base.name)}/documents`, { outdated: "true", limit: Math.min(base.outdated, NAMED) });
  const names = useLoad<Get<"/api/knowledge/{name}/documents">>(url).data?.documents.map(({ name }) => name) ?? [];
  return (
    <Note tone="warn">
      Upload {count(base.outdated, "file")} again: {names.join(", ")}
      {base.outdated > NAMED && " and more"}. An earlier release may have misread tables in them, or kept what their
      authors hid.
    </Note>
  );
}

function Unused({ base }: { base: string }) {
  const agents = useLoad("/api/agents").data?.agents;
  if (!agents || agents.some((agent) => uses(agent, base))) return null;
  return (
    <Note tone="accent">
      No agent uses this base yet. Choose it under Knowledge on <a href="#/agents">an agent's page</a>, and publish.
    </Note>
  );
}

/** In its draft or in its live version. */
function uses({ draft, changes }: Agent, base: string): boolean {
  const lists = [draft.knowledge, changes.find(({ path }) => path === "knowledge")?.live];
  return lists.some((bases) => Array.isArray(bases) && bases.includes(base));
}
