import { useState } from "preact/hooks";
import type { FrozenVersion as Frozen, Get, Post } from "../../../server";
import { api, useLoad } from "../../api";
import { CanaryCard } from "../../insight/CanaryCard";
import type { Tab } from "../../plugin";
import { Button } from "../../ui/Button";
import { Badge, Empty, Item, Loaded, Time } from "../../ui/blocks";
import { Dialog } from "../../ui/Dialog";
import { Form } from "../../ui/Form";
import { ICONS } from "../../ui/Icon";
import { toast } from "../../ui/toast";
import { Diff } from "../Diff";
import { differences } from "../draft";
import type { Editor } from "../editor";

/** What going from one version to another changes. */
interface Comparison {
  from: number;
  to: number;
  rollback?: boolean;
}

export default {
  path: "versions",
  title: "Versions",
  order: 40,
  View: ({ editor }) => (
    <div class="stack">
      <CanaryCard editor={editor} />
      <Versions key={`${editor.agent.live_version} ${editor.agent.canary?.version}`} editor={editor} />
    </div>
  ),
} satisfies Tab;

function Versions({ editor }: { editor: Editor }) {
  const list = useLoad<Get<"/api/agents/{name}/versions">>(`${editor.url}/versions`);
  const [compared, compare] = useState<Comparison>();
  const { live_version: from, canary } = editor.agent;
  if (!from)
    return (
      <Empty
        icon={ICONS.history}
        title="No versions yet"
        lead="Each publish makes a version that never changes, and that you can go back to."
      />
    );
  return (
    <Loaded from={list}>
      {({ versions }) => (
        <>
          <ul class="list">
            {versions.map(({ version, note, author, created_at, live }) => (
              <Item
                key={version}
                title={
                  <>
                    Version {version} {live && <Badge tone="good">Live</Badge>}
                    {canary?.version === version && canary.state === "open" && <Badge tone="accent">Canary</Badge>}
                  </>
                }
                lead={
                  <>
                    {note && <p>{note}</p>}
                    {author} · <Time seconds={created_at} />
                  </>
                }
                actions={
                  <>
                    {version > 1 && (
                      <Button
                        kind="quiet"
                        label={`Changes in version ${version}`}
                        onClick={() => compare({ from: version - 1, to: version })}
                      >
                        Changes
                      </Button>
                    )}
                    {!live && (
                      <Button
                        label={`Roll back to version ${version}`}
                        onClick={() => compare({ from, to: version, rollback: true })}
                      >
                        Roll back
                      </Button>
                    )}
                  </>
                }
              />
            ))}
          </ul>
          {compared && <Compare {...compared} editor={editor} close={() => compare(undefined)} />}
        </>
      )}
    </Loaded>
  );
}

function shortensRetention({ path, before, after }: { path: string; before: unknown; after: unknown }): boolean {
  return path === "retention_days" && Number(after ?? Infinity) < Number(before ?? Infinity);
}

function Compare({ from, to, rollback, editor, close }: Comparison & { editor: Editor; close(): void }) {
  const before = useLoad<Frozen>(`${editor.url}/versions/${from}`);
  const after = useLoad<Frozen>(`${editor.url}/versions/${to}`);
  const flat = ({ draft, profiles }: Frozen) => ({ ...draft, profiles });
  const diff = (
    <Loaded from={before}>
      {(a) => (
        <Loaded from={after}>
          {(b) => {
            const found = differences(flat(a), flat(b)).filter((change) => !(rollback && shortensRetention(change)));
            return found.length ? <Diff differences={found} /> : <p>The settings are the same.</p>;
          }}
        </Loaded>
      )}
    </Loaded>
  );
  const rollBack = async () => {
    const { version, notice = "" } = await api.post<Post<"/api/agents/{name}/rollback">>(`${editor.url}/rollback`, {
      version: to,
    });
    await editor.refresh();
    toast(`Version ${version} is live, as a copy of version ${to}. ${notice}`.trim());
  };
  const copyToDraft = () => {
    if (!after.data) return;
    editor.change(after.data.draft);
    toast(`The settings now show version ${to}. Save to keep them.`);
    close();
  };
  return (
    <Dialog title={rollback ? `Roll back to version ${to}` : `Changes in version ${to}`} wide onClose={close}>
      {rollback ? (
        <Form
          submit="Roll back now"
          onSubmit={rollBack}
          beside={<Button onClick={copyToDraft}>Copy to the draft instead</Button>}
        >
          <p class="muted">
            A copy of it goes live at once, with these changes. The draft stays as it is, and sessions are kept at least
            as long as now.
          </p>
          {diff}
        </Form>
      ) : (
        diff
      )}
    </Dialog>
  );
}
