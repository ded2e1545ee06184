// The chat with its heading and its AI notice, for one visitor. Give it a new key when the visitor changes.

import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Chat, useConversation, useConversationState } from "../chat/Chat";
import type { Conversation } from "../chat/conversation";
import { Icon, IconButton, type IconName } from "../chat/Icon";
import { unreadCount } from "../chat/transcript";
import { isFinal } from "../chat/transport";
import type { Wording } from "../chat/words";
import type { Look, Welcome } from "../server";
import { requester, type Visit, type VisitorTransport, visitorTransport } from "./api";
import { useInSight, useNews } from "./news";

interface Props {
  look: Look;
  visit: Visit;
  onClose?(): void;
  /** The chat is loaded only to count what comes. */
  isClosed?: boolean;
  onUnread?(count: number): void;
  /** Called whenever a conversation has begun to be shown. */
  onConversation?(conversation: Conversation): void;
}

export function Messenger(props: Props) {
  const { wording, headers } = props.visit;
  const latest = useRef(props.visit);
  latest.current = props.visit;
  const visit = () => latest.current;
  const [welcome, setWelcome] = useState<Welcome>();
  const [problem, setProblem] = useState<string>();

  async function enter() {
    try {
      setWelcome(await (await requester(visit)("/welcome")).json());
    } catch (error) {
      setProblem(isFinal(error) ? error.message : wording.words.unreachable);
    }
  }
  useLayoutEffect(() => void (welcome || enter()), [headers.Authorization]);

  if (welcome) return <Entered {...props} welcome={welcome} latest={visit} />;
  return (
    <>
      <Heading {...props} />
      {problem && (
        <Notice icon="chat" text={problem}>
          <button type="button" class="button" onClick={enter}>
            {wording.words.retry}
          </button>
        </Notice>
      )}
    </>
  );
}

function Entered({ welcome, latest, ...props }: Props & { welcome: Welcome; latest(): Visit }) {
  const { wording, headers } = props.visit;
  const { language, words } = wording;
  const [confirming, setConfirming] = useState(false);
  const transport: VisitorTransport = useMemo(
    () => visitorTransport(latest, welcome.takes_files, () => conversation.reopen()),
    [],
  );
  const conversation = useConversation(transport);
  const { messages, withStaff, input } = useConversationState(conversation);
  const unread = unreadCount(messages);
  const isInSight = useInSight() && !props.isClosed;

  useLayoutEffect(() => props.onConversation?.(conversation), [conversation]);
  useEffect(() => conversation.resume(), [headers.Authorization]);
  useLayoutEffect(() => void (input.text && latest().onUse()), [Boolean(input.text)]);
  useLayoutEffect(() => void (isInSight && conversation.markSeen()), [isInSight, messages]);
  useLayoutEffect(() => props.onUnread?.(unread), [unread]);
  useNews(conversation, transport);

  function decide(startAfresh: boolean) {
    setConfirming(false);
    if (startAfresh)
      conversation.attempt(() => requester(latest)("/new", { method: "POST" }).then(() => conversation.reopen()));
    focusInput();
  }

  return (
    <>
      <Heading {...props} withStaff={withStaff}>
        {messages.length > 0 && !withStaff && (
          <IconButton icon="new" label={words.new} onClick={() => setConfirming(!confirming)} />
        )}
      </Heading>
      <main>
        {confirming && (
          <div class="confirm">
            <p role="alert">{words.confirm_new}</p>
            <button type="button" class="button" onClick={() => decide(false)}>
              {words.cancel}
            </button>
            <button type="button" class="button primary" onClick={() => decide(true)}>
              {words.new}
            </button>
          </div>
        )}
        <Chat
          conversation={conversation}
          wording={wording}
          greeting={pick<string>(welcome.greeting, language) ?? words.greeting}
          suggestions={pick<string[]>(welcome.suggestions, language)}
          footer={
            <>
              {!withStaff && words.ai_notice}{" "}
              {welcome.privacy_url && (
                <a href={welcome.privacy_url} target="_blank" rel="noopener noreferrer">
                  {words.privacy}
                </a>
              )}
            </>
          }
        />
      </main>
    </>
  );
}

function Heading({
  look,
  visit,
  onClose,
  withStaff,
  children,
}: Props & { withStaff?: boolean; children?: ComponentChildren }) {
  const { words } = visit.wording;
  return (
    <header>
      <span class="avatar">
        <Icon name="chat" />
      </span>
      <div>
        <h1 tabIndex={-1}>{titleOf(look, visit.wording)}</h1>
        <p>{withStaff ? words.with_team : words.with_ai}</p>
      </div>
      {children}
      {onClose && <IconButton icon="close" label={words.close} onClick={onClose} />}
    </header>
  );
}

/** Takes the place of the chat. */
export function Notice(props: { icon: IconName; title?: string; text: string; children?: ComponentChildren }) {
  return (
    <main class="notice">
      <span class="avatar">
        <Icon name={props.icon} />
      </span>
      {props.title && <h1>{props.title}</h1>}
      <p>{props.text}</p>
      {props.children}
    </main>
  );
}

export function titleOf(look: Look, { language, words }: Wording): string {
  return pick<string>(look.title, language) ?? words.title;
}

/** On a touch screen the keyboard would cover the greeting, so the heading gets the focus. */
export function focusInput(): void {
  const wanted = matchMedia("(pointer: coarse)").matches ? "header h1" : "textarea";
  document.querySelector<HTMLElement>(wanted)?.focus();
}

function pick<T extends string | string[]>(value: T | Record<string, T> | null, language: string): T | undefined {
  if (typeof value === "string" || Array.isArray(value)) return value as T;
  const texts = (value ?? {}) as Record<string, T>;
  return texts[language] ?? texts.en ?? Object.values(texts)[0];
}
