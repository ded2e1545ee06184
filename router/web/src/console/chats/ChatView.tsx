import type { ComponentChildren } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { Chat, useConversation, useConversationState } from "../../chat/Chat";
import { runningReply } from "../../chat/transcript";
import type { Message } from "../../chat/transport";
import type { ChatPage, Get } from "../../server";
import { api, path, useLoad, useRepeat } from "../api";
import { useChatApps } from "../apps/ChatApps";
import { ArchivedBar } from "../archives/ArchivedBar";
import { ENGLISH } from "../english";
import { go, useTitle } from "../route";
import { Head } from "../sessions/Head";
import { ToolCall } from "../sessions/Turn";
import { Button } from "../ui/Button";
import { Empty, Loaded, Note } from "../ui/blocks";
import { ChatSettings, NewChatSettings } from "./ChatSettings";
import { ContextFill } from "./ContextFill";
import { type Choice, chatTransport, type HostedChat, type Settings, SPARK } from "./chat";
import { ProfilePicker, useChoices } from "./ProfilePicker";

const REFRESH_SECONDS = 15;

const PAUSES: Partial<Record<HostedChat["state"], string>> = {
  interrupted: "The server restarted during this reply.",
  limit: "This turn reached its limit.",
};

interface Props {
  /** Left out for a new chat. */
  id?: string;
  onCreated(id: string): void;
  onChanged(): void;
}

/** A new chat keeps its input box when it gets its id, so that no keystroke is lost. */
export function ChatView(props: Props) {
  const { id = "", onChanged } = props;
  const [beganAsNew] = useState(!id);
  const choices = useChoices();
  const [picked, pick] = useState<Choice>();
  const choice = picked ?? choices.first;
  const latest = useRef({ ...props, choice });
  latest.current = { ...props, choice };
  const transport = useMemo(
    () =>
      chatTransport(props.id, {
        choice: () => latest.current.choice,
        onCreated: (id) => latest.current.onCreated(id),
      }),
    [],
  );
  const conversation = useConversation(transport);
  const url = id && path`/api/chats/${id}`;
  const loaded = useLoad<HostedChat>(url);
  const state = useConversationState(conversation);
  const running = runningReply(state);
  const refresh = () => loaded.reload().then(onChanged);
  const hasRun = useRef(false);
  useEffect(() => {
    hasRun.current ||= Boolean(running ?? state.arrived);
    if (!hasRun.current || !url) return;
    refresh();
    // A tool call's events are not kept, so those that came while nobody watched are read from the history.
    api.get<ChatPage>(`${url}/messages?limit=10`).then(conversation.learn, () => {});
  }, [running, state.pause, state.arrived]);

  const chat = loaded.data;
  const isArchived = chat?.state === "archived";
  // Another tab may rename the chat, give it another model, or archive it.
  useRepeat(loaded.reload, isArchived ? undefined : REFRESH_SECONDS);
  useEffect(() => void (state.ended && !isArchived && refresh()), [state.ended]);
  const configure = (settings: Settings) => transport.configure(settings).then(refresh);
  const apps = useChatApps(id, conversation, chat?.session_id ?? null, isArchived);
  if (loaded.isGone || (!chat && !beganAsNew)) {
    return (
      <Frame title="Chat">
        <div class="sheet">
          <Loaded from={loaded}>{() => null}</Loaded>
        </div>
      </Frame>
    );
  }
  const start = (settings: Settings) => transport.configure(settings).then(() => conversation.reopen());
  const gone = () => {
    onChanged();
    go("/chats");
  };
  const restored = () => refresh().then(() => conversation.resume());
  const shown = chat ?? choice;
  const waits = state.pause ? PAUSES[state.pause.reason] : !running && chat?.state === "limit" && PAUSES.limit;
  return (
    <Frame
      title={chat?.title || "New chat"}
      actions={
        chat ? (
          <>
            {apps.button}
            <ChatSettings chat={chat} url={url} configure={configure} onChanged={refresh} onDeleted={gone} />
          </>
        ) : (
          choice && <NewChatSettings start={start} />
        )
      }
      beside={apps.beside}
    >
      <Chat
        wording={ENGLISH}
        conversation={conversation}
        activity={(activity) => (
          <>
            <ToolCall activity={activity} />
            {apps.app(activity)}
          </>
        )}
        details={(message) => message.role === "notice" && <Cause url={url} message={message} />}
        instead={isArchived && <ArchivedBar url={url} onRestored={restored} />}
        prompt={
          state.pause?.reason === "question"
            ? apps.question(state.pause)
            : waits && (
                <Note tone="warn">
                  <div class="row apart">
                    {waits}
                    <Button onClick={() => api.post(`${url}/continue`).then(refresh)}>Continue</Button>
                  </div>
                </Note>
              )
        }
        footer={
          shown && (
            <div class="row apart">
              <ProfilePicker choices={choices} value={shown} onChange={id ? configure : pick} />
              {chat && <ContextFill chat={chat} url={url} isBusy={Boolean(running)} onChanged={refresh} />}
            </div>
          )
        }
        empty={!id && choice && <Welcome hasModel={choices.hasModel} />}
      />
    </Frame>
  );
}

function Welcome({ hasModel }: { hasModel: boolean }) {
  const lead = hasModel
    ? "Your chats are yours alone. A reply goes on if you close the page."
    : "Add a profile with a key of your own provider. Until then, the rehearsal only repeats what you write.";
  return (
    <Empty
      icon={SPARK}
      title={hasModel ? "What are you working on?" : "Bring your own key"}
      lead={lead}
      actions={
        <a class={`button ${hasModel ? "" : "primary"}`} href="#/my-profiles">
          My profiles
        </a>
      }
    />
  );
}

interface FrameProps {
  title: string;
  actions?: ComponentChildren;
  /** Stands next to the chat, and sizes itself. */
  beside?: ComponentChildren;
  children: ComponentChildren;
}

function Frame({ title, actions, beside, children }: FrameProps) {
  useTitle(title);
  const element = useRef<HTMLElement>(null);
  useEffect(() => {
    const isTyping = document.activeElement?.matches("input, textarea");
    if (!isTyping && matchMedia("(pointer: fine)").matches) element.current?.querySelector("textarea")?.focus();
  }, [Boolean(actions)]);
  return (
    <section class="session" aria-label="Chat" ref={element}>
      <Head title={title} back={{ href: "#/chats", label: "All chats" }}>
        {actions}
      </Head>
      <div class="chat-row">
        {children}
        {beside}
      </div>
    </section>
  );
}

/** The chat's owner brought the key, so they are told what the provider said. */
function Cause({ url, message }: { url: string; message: Message }) {
  const turns = useLoad<Get<"/api/chats/{id}/turns">>(`${url}/turns`).data?.turns;
  const cause = turns?.findLast(({ reply_id }) => reply_id === message.id)?.cause;
  return cause ? <p class="chat-problem">{cause}</p> : null;
}
