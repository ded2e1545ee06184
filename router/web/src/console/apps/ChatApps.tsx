// What tools add to a hosted chat's page: approvals, apps below their calls, and the Live Workspace beside it.

import { useEffect, useRef, useState } from "preact/hooks";
import { useConversationState } from "../../chat/Chat";
import type { Conversation } from "../../chat/conversation";
import type { Activity, Get, Question, View, Workspace } from "../../server";
import { api, ask, explain, path, useLoad } from "../api";
import { Button } from "../ui/Button";
import { toast } from "../ui/toast";
import { AppFrame } from "./AppFrame";
import { Approval } from "./Approval";
import { WORKSPACE } from "./app";
import "./apps.css";

const PANEL = "M5 5h14a1 1 0 0 1 1 1v12a1 1 0 0 1-1 1H5a1 1 0 0 1-1-1V6a1 1 0 0 1 1-1zM14 5v14";

/** Of the apps that a chat already had, only the latest start by themselves. */
const STARTED_AT_ONCE = 3;

interface OpenWorkspace extends Workspace {
  /** Tells one opening from the next. */
  at: number;
}

/** `chatId` is empty for a chat that has not been started. */
export function useChatApps(chatId: string, conversation: Conversation, attached: string | null, isArchived: boolean) {
  const url = path`/api/chats/${chatId}`;
  const { activities } = useConversationState(conversation);
  const listed = useLoad<Get<"/api/chats/{id}/views">>(chatId && `${url}/views`);
  const views = listed.data?.views;
  const [open, setOpen] = useState<Record<string, boolean>>({});
  const [workspace, setWorkspace] = useState<OpenWorkspace>();

  const finished = activities.filter(({ state }) => state !== "running").length;
  useEffect(() => void (finished && listed.reload()), [finished]);

  const beside = (view: View) => setWorkspace({ view, servers: [view.server], at: Date.now() });
  const known = useRef<Set<string>>(undefined);
  useEffect(() => {
    if (!views) return;
    const before = known.current;
    const fresh = before ? views.filter(({ id }) => !before.has(id)) : views.slice(0, STARTED_AT_ONCE);
    const shown = before && fresh.find(({ tool }) => tool === WORKSPACE);
    known.current = new Set(views.map(({ id }) => id));
    setOpen((old) => ({ ...old, ...Object.fromEntries(fresh.map(({ id }) => [id, true])) }));
    if (shown) beside(shown);
  }, [views]);

  const openWorkspace = async (server?: string) =>
    setWorkspace({ ...(await api.post<Workspace>(`${url}/workspace`, { server })), at: Date.now() });
  const reopen = (server?: string) => openWorkspace(server).catch((error) => toast(explain(error), "bad"));
  useEffect(() => void (workspace && reopen()), [attached]);

  useEffect(() => void (isArchived && setWorkspace(undefined)), [isArchived]);

  // Also when the chat is opened, since the last page may have ended without a word.
  const isOpen = Boolean(workspace);
  useEffect(() => {
    const tellClosed = () => void ask(`${url}/workspace`, { method: "DELETE", keepalive: true }).catch(() => {});
    if (!isOpen) return isArchived || !chatId ? undefined : tellClosed();
    addEventListener("pagehide", tellClosed);
    return () => {
      removeEventListener("pagehide", tellClosed);
      tellClosed();
    };
  }, [isOpen, isArchived]);

  const common = { chatId, conversation };
  return {
    /** The app of a tool call, if it has one. */
    app({ reply_id, call_id }: Activity) {
      const view = views?.find((it) => it.reply_id === reply_id && it.call_id === call_id);
      if (!view) return null;
      const show = (on: boolean) => setOpen((old) => ({ ...old, [view.id]: on }));
      const isWorkspace = view.tool === WORKSPACE;
      if (isWorkspace && isArchived) return null;
      if (isWorkspace || !open[view.id]) {
        return (
          <div class="app-closed">
            <Button icon={PANEL} onClick={() => (isWorkspace ? beside(view) : show(true))}>
              {isWorkspace ? "Show the workspace" : "Show the app"}
            </Button>
          </div>
        );
      }
      return (
        <AppFrame
          {...common}
          key={view.id}
          view={view}
          modes={["inline", "fullscreen", "pip"]}
          title={`App of ${view.server}`}
          onClose={() => show(false)}
        />
      );
    },

    question: ({ call_id, question }: { call_id?: string; question?: unknown }) => (
      <Approval
        key={(question as Question).id}
        question={question as Question}
        asker="The assistant"
        decide={(decision) =>
          api.post(`${url}/approvals`, { call_id, question_id: (question as Question).id, decision })
        }
      />
    ),

    button: !isArchived && (
      <Button icon={PANEL} disabled={Boolean(workspace)} label="Live Workspace" onClick={() => openWorkspace()}>
        <span class="app-button-text">Live Workspace</span>
      </Button>
    ),

    beside: workspace && (
      <aside class="workspace" aria-label="Live Workspace">
        <AppFrame
          {...common}
          key={workspace.at}
          view={workspace.view}
          modes={["pip", "fullscreen"]}
          title={<Title workspace={workspace} choose={reopen} />}
          onClose={() => setWorkspace(undefined)}
        />
      </aside>
    ),
  };
}

function Title({ workspace: { view, servers }, choose }: { workspace: Workspace; choose(server: string): void }) {
  if (servers.length < 2) return <>Live Workspace of {view.server}</>;
  return (
    <label>
      Live Workspace of{" "}
      <select value={view.server} onChange={({ currentTarget }) => choose(currentTarget.value)}>
        {servers.map((name) => (
          <option>{name}</option>
        ))}
      </select>
    </label>
  );
}
