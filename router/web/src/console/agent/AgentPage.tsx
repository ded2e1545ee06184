import found from "all:./tabs";
import { useEffect } from "preact/hooks";
import type { Agent } from "../../server";
import { explain } from "../api";
import { inOrder, type Tab } from "../plugin";
import { useLeaveWarning, useTitle } from "../route";
import { Button } from "../ui/Button";
import { Badge } from "../ui/blocks";
import { ICONS, Icon } from "../ui/Icon";
import { toast } from "../ui/toast";
import { Conflict } from "./Conflict";
import { DebugChat } from "./DebugChat";
import { useEditor } from "./editor";
import { Publish } from "./Publish";
import { Status } from "./Status";
import "./agent.css";

const TABS = inOrder<Tab>(found);

/** On a narrow screen the debug chat is a tab of its own. */
const TRY = "try";

export function AgentPage({ agent, tab = "" }: { agent: Agent; tab?: string }) {
  const editor = useEditor(agent);
  const here = `/agents/${agent.name}`;
  const shown = TABS.find(({ path }) => path === tab) ?? (TABS[0] as Tab);
  useTitle(agent.name);
  useLeaveWarning(editor.unsaved, here);
  useEffect(() => {
    document.querySelector(".tabs [aria-current]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }, [tab]);
  const save = () => editor.save().then(() => toast("Draft saved. Customers get it when you publish."));
  useEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      save().catch((error) => toast(explain(error), "bad"));
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  });

  const link = (path: string) => ({
    href: `#${here}/${path}`,
    "aria-current": path === tab ? ("page" as const) : undefined,
  });
  return (
    <div class={`agent ${tab === TRY ? "trying" : ""}`}>
      <header class="agent-head">
        <div class="row">
          <a class="button quiet square" href="#/agents" aria-label="All agents">
            <Icon path={ICONS.back} />
          </a>
          <h1>{agent.name}</h1>
        </div>
        <div class="row agent-status" role="status">
          {editor.isDeleted ? (
            <Badge tone="bad">Someone has deleted this agent</Badge>
          ) : (
            <Status agent={editor.agent} unsaved={editor.unsaved} />
          )}
        </div>
        <div class="row">
          {editor.unsaved && (
            <Button kind="quiet" icon={ICONS.again} label="Discard unsaved edits" onClick={editor.discard} />
          )}
          <Button disabled={!editor.unsaved} onClick={save}>
            Save
          </Button>
          <Publish editor={editor} />
        </div>
        <nav class="tabs" aria-label="Agent">
          {TABS.map(({ path, title }, place) => (
            <>
              <a {...link(path)}>{title}</a>
              {place === 0 && (
                <a class="tab-try" {...link(TRY)}>
                  Try
                </a>
              )}
            </>
          ))}
        </nav>
      </header>
      <div class="agent-conflict">{editor.theirs && <Conflict editor={editor} theirs={editor.theirs.draft} />}</div>
      <div class="agent-pane" key={shown.path}>
        <shown.View editor={editor} />
      </div>
      <DebugChat agent={agent.name} save={editor.save} />
    </div>
  );
}
