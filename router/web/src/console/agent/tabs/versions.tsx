import { useEffect } from "preact/hooks";
import type { Canary, Get, Version } from "../../../server";
import { useLoad } from "../../api";
import { CanaryCard } from "../../insight/CanaryCard";
import type { Tab } from "../../plugin";
import { Badge, Empty, Item, Loaded, Time, type Tone } from "../../ui/blocks";
import { ICONS } from "../../ui/Icon";
import type { Editor } from "../editor";
import { Changes, CopyToDraft, RollBack } from "../VersionSteps";

const FATES: Record<Canary["state"], [string, Tone?]> = {
  open: ["Canary", "accent"],
  promoted: ["Canary, promoted"],
  withdrawn: ["Canary, withdrawn", "warn"],
  failed: ["Canary, withdrew itself", "bad"],
  replaced: ["Canary, replaced"],
};

export default {
  path: "versions",
  title: "Versions",
  order: 40,
  View: ({ editor }) => (
    <div class="stack">
      <CanaryCard editor={editor} />
      <Versions editor={editor} />
    </div>
  ),
} satisfies Tab;

function Versions({ editor }: { editor: Editor }) {
  const list = useLoad<Get<"/api/agents/{name}/versions">>(`${editor.url}/versions`);
  const { live_version, canary } = editor.agent;
  useEffect(() => void (list.data && list.reload()), [live_version, canary?.version, canary?.state]);
  if (!live_version)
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
        <ul class="list">
          {versions.map((each) => (
            <Row key={each.version} editor={editor} {...each} />
          ))}
        </ul>
      )}
    </Loaded>
  );
}

function Row({ editor, version, note, author, created_at, live, canary }: Version & { editor: Editor }) {
  return (
    <Item
      title={
        <>
          Version {version} {live && <Badge tone="good">Live</Badge>}{" "}
          {canary && <Badge tone={FATES[canary.state][1]}>{FATES[canary.state][0]}</Badge>}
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
          <Changes editor={editor} version={version} />
          <CopyToDraft editor={editor} version={version} />
          <RollBack editor={editor} version={version} isLive={live} />
        </>
      }
    />
  );
}
