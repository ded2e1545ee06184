import type { ComponentChildren } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { Chat, useConversation, useConversationState } from "../../chat/Chat";
import type { Conversation } from "../../chat/conversation";
import { runningReply } from "../../chat/transcript";
import { type Message, Refusal } from "../../chat/transport";
import type { ChatPage, Get } from "../../server";
import { api, path, useLoad } from "../api";
import { useChatApps } from "../apps/ChatApps";
import { ArchivedBar } from "../archives/ArchivedBar";
import { go, useTitle } from "../route";
import { Head } from "../sessions/Head";
import { ToolCall } from "../sessions/Turn";
import { Button } from "../ui/Button";
import { Empty, Loaded, Note } from "../ui/blocks";
import { ChatSettings, NewChatSettings } from "./ChatSettings";
import { ContextFill } from "./ContextFill";
import { type Choice, chatTransport, type HostedChat, SPARK } from "./chat";
import { ProfilePicker, useChoices } from "./ProfilePicker";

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

export function ChatView(props: Props) {
  const choices = useChoices();
  const [picked, pick] = useState<Choice>();
  const choice = picked ?? choices.first;
  const latest = useRef({ ...props, choice });
  latest.current = { ...props, choice };
  const transport = useMemo(
    () =>
      chatTransport(props.id, async () => {
        if (!latest.current.choice) throw new Refusal(409, "no_profile", "Choose a model first.");
        const { id } = await api.post("/api/chats", latest.current.choice);
        latest.current.onCreated(id);
        return id;
      }),
    [],
  );
  const conversation = useConversation(transport);
  if (props.id) return <Stored {...props} id={props.id} conversation={conversation} />;
  const lead = choices.hasModel
    ? "Your chats are yours alone. A reply goes on if you close the page."
    : "Add a profile with a key of your own provider. Until then, the rehearsal only repeats what you write.";
  return (
    <Frame title="New chat" actions={choice && <NewChatSettings choice={choice} onChanged={props.onChanged} />}>
      <Chat
        conversation={conversation}
        footer={
          choice && (
            <div class="row">
              <ProfilePicker choices={choices} value={choice} onChange={pick} />
            </div>
          )
        }
        empty={
          choice && (
            <Empty
              icon={SPARK}
              title={choices.hasModel ? "What are you working on?" : "Bring your own key"}
              lead={lead}
              actions={
                <a class={`button ${choices.hasModel ? "" : "primary"}`} href="#/my-profiles">
                  My profiles
                </a>
              }
            />
          )
        }
      />
    </Frame>
  );
}

function Stored({ id, conversation, onChanged }: Props & { id: string; conversation: Conversation }) {
  const url = path`/api/chats/${id}`;
  const loaded = useLoad<HostedChat>(url);
  const choices = useChoices();
  const state = useConversationState(conversation);
  const running = runningReply(state);
  const refresh = () => loaded.reload().then(onChanged);
  const hasRun = useRef(false);
  useEffect(() => {
    hasRun.current ||= Boolean(running ?? state.arrived);
    if (!hasRun.current) return;
    refresh();
    // A tool call's events are not kept, so those that came while nobody watched are read from the history.
    api.get<ChatPage>(`${url}/messages?limit=10`).then(conversation.learn, () => {});
  }, [running, state.pause, state.arrived]);

  const chat = loaded.data;
  const apps = useChatApps(id, conversation, chat?.session_id ?? null);
  if (!chat) {
    return (
      <Frame title="Chat">
        <div class="sheet">
          <Loaded from={loaded}>{() => null}</Loaded>
        </div>
      </Frame>
    );
  }
  const isArchived = chat.state === "archived";
  const gone = () => {
    onChanged();
    go("/chats");
  };
  const restored = () => refresh().then(() => conversation.resume());
  const waits = state.pause ? PAUSES[state.pause.reason] : !running && chat.state === "limit" && PAUSES.limit;
  return (
    <Frame
      title={chat.title || "New chat"}
      actions={
        <>
          {!isArchived && apps.button}
          <ChatSettings chat={chat} url={url} onChanged={refresh} onDeleted={gone} />
        </>
      }
      beside={!isArchived && apps.beside}
    >
      <Chat
        conversation={conversation}
        activity={(activity) => (
          <>
            <ToolCall activity={activity} />
            {!isArchived && apps.app(activity)}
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
          <div class="row apart">
            <ProfilePicker choices={choices} value={chat} onChange={(choice) => api.put(url, choice).then(refresh)} />
            <ContextFill chat={chat} url={url} isBusy={Boolean(running)} onChanged={refresh} />
          </div>
        }
      />
    </Frame>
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
