// The one chat component: the widget, the sharing page, the debug chat, the desk and hosted chat all show it.

import { type ComponentChildren, Fragment } from "preact";
import { useEffect, useLayoutEffect, useMemo, useState } from "preact/hooks";
import type { Activity, Choice } from "../server";
import { Bubble } from "./Bubble";
import { Composer } from "./Composer";
import { Conversation, type State } from "./conversation";
import { IconButton } from "./Icon";
import { spoken } from "./Markdown";
import { useScroll } from "./scroll";
import { inOrder, runningReply } from "./transcript";
import { type Message, SIGNED_IN, type Transport } from "./transport";
import type { Wording, Words } from "./words";
import "./chat.css";

/** A pause of this many seconds between two messages shows the time. */
const PAUSE_SECONDS = 30 * 60;

/** A conversation that lasts as long as the component and the transport do. Memoise the transport. */
export function useConversation(transport: Transport, role: "user" | "staff" = "user"): Conversation {
  const conversation = useMemo(() => new Conversation(transport, role), [transport, role]);
  useEffect(() => {
    const resume = () => conversation.resume();
    addEventListener(SIGNED_IN, resume);
    return () => {
      removeEventListener(SIGNED_IN, resume);
      conversation.close();
    };
  }, [conversation]);
  return conversation;
}

export function useConversationState(conversation: Conversation): State {
  const [, show] = useState(conversation.state);
  useLayoutEffect(() => {
    const listener = () => show(conversation.state);
    conversation.listeners.add(listener);
    listener();
    return () => void conversation.listeners.delete(listener);
  }, [conversation]);
  return conversation.state;
}

interface ChatProps {
  conversation: Conversation;
  wording: Wording;
  /** Markdown, shown as the assistant's first message. */
  greeting?: string;
  /** Shown while there are no messages. */
  suggestions?: string[];
  empty?: ComponentChildren;
  placeholder?: string;
  /** Shown above the input box. */
  prompt?: ComponentChildren;
  footer?: ComponentChildren;
  /** Replaces the input box, for a conversation that can only be read. */
  instead?: ComponentChildren;
  /** Stands in a card for a picture that could not be loaded. */
  missingPicture?: string;
  /** Shown above a reply: its tool calls, where the transport tells of them. */
  activity?(activity: Activity): ComponentChildren;
  /** Shown above a message, in place of its `activity`. */
  above?(message: Message): ComponentChildren;
  /** Shown below a whole message, such as its receipt or its tokens. */
  details?(message: Message): ComponentChildren;
}

/** Fills its parent, which must have a height. */
export function Chat({ conversation, wording, greeting, suggestions = [], ...props }: ChatProps) {
  const { language, words } = wording;
  const state = useConversationState(conversation);
  const scroll = useScroll(state.unsent.at(-1)?.key ?? "", conversation);
  const running = runningReply(state);
  const messages = inOrder(state);
  const isEmpty = state.loaded && !messages.length && !state.unsent.length;
  const heard = useMemo(() => state.arrived && announcement(state.arrived, words), [state.arrived, words]);
  const common = { conversation, wording };
  const pressing = ({ id, choices_open }: Message) => {
    if (!choices_open || props.instead || !conversation.canPress(id)) return;
    return (choice: Choice) => {
      conversation.press(id, choice);
      scroll.outer.current?.focus(); // A disabled button would lose the focus.
    };
  };
  const activities = (id?: string | null) =>
    state.activities
      .filter((it) => it.reply_id === id && !(state.pause && it.state === "running")) // Those have not begun.
      .map((it) => <Fragment key={it.call_id}>{props.activity?.(it)}</Fragment>);

  return (
    <div class="chat">
      <div class="chat-window">
        <section
          class="chat-scroll"
          ref={scroll.outer}
          onScroll={scroll.note}
          // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
          tabIndex={0}
          aria-label={words.conversation}
        >
          <div class="chat-messages" ref={scroll.inner}>
            {state.before && (
              <button
                type="button"
                class="chat-chip chat-earlier"
                onClick={() => scroll.keep(conversation.loadEarlier())}
              >
                {words.earlier}
              </button>
            )}
            {greeting && state.loaded && !state.before && (
              <Bubble {...common} message={{ id: "", role: "assistant", text: greeting, created_at: 0 }} />
            )}
            {isEmpty && props.empty}
            {messages.map((message, place) => (
              <Fragment key={message.id}>
                {timeAbove(message, messages[place - 1], language)}
                <Bubble
                  {...common}
                  message={message}
                  running={message.id === running && !state.pause}
                  mark={markOf(message, messages[place + 1], conversation.role, words)}
                  onPress={pressing(message)}
                  missingPicture={props.missingPicture}
                  above={props.above ? props.above(message) : activities(message.id)}
                  below={message.id !== running && props.details?.(message)}
                />
              </Fragment>
            ))}
            {state.unsent.map(({ key, text, files }) => (
              <Bubble
                {...common}
                key={key}
                mark={state.offline || files.length ? words.sending : undefined}
                message={{
                  id: key,
                  role: conversation.role,
                  text,
                  created_at: 0,
                  attachments: files.map(({ name, type, size }) => ({ name, size, media_type: type })),
                }}
              />
            ))}
            {isEmpty && suggestions.length > 0 && (
              <ul class="chat-suggestions" aria-label={words.suggestions}>
                {suggestions.map((text) => (
                  <li>
                    <button
                      type="button"
                      class="chat-chip"
                      onClick={() => {
                        conversation.send(text);
                        scroll.outer.current?.focus();
                      }}
                    >
                      {text}
                    </button>
                  </li>
                ))}
              </ul>
            )}
          </div>
        </section>
        {scroll.isAway && <IconButton class="chat-latest" icon="latest" label={words.latest} onClick={scroll.toEnd} />}
      </div>
      <div class="chat-bottom">
        <div role="status">{state.offline && <p class="chat-offline">{words.offline}</p>}</div>
        {props.instead && state.ended && state.ended.code !== "archived" && (
          <p class="chat-problem" role="alert">
            {state.ended.message}
          </p>
        )}
        {props.instead || (
          <>
            {props.prompt}
            <Composer {...common} state={state} placeholder={props.placeholder} />
            {props.footer && <div class="chat-footer">{props.footer}</div>}
          </>
        )}
      </div>
      {/* A screen reader hears each message once and whole, instead of piece by piece. */}
      <div class="visually-hidden" aria-live="polite">
        {heard}
      </div>
    </div>
  );
}

function announcement({ role, text, attachments = [], cards = [], choices = [] }: Message, words: Words): string {
  if (role === "prompt") return "";
  const listed = (name: string, all: string[]) => (all.length ? `${name}: ${all.join(", ")}.` : "");
  const titles = cards.map(({ title }) => title);
  const labels = choices.map(({ label }) => label);
  const files = attachments.map(({ name }) => name);
  return [spoken(text), ...files, listed(words.cards, titles), listed(words.choices, labels)].filter(Boolean).join(" ");
}

function markOf(message: Message, next: Message | undefined, role: string, words: Words): string | undefined {
  const status = message.receipt?.status;
  if (status === "queued" || status === "appended" || status === "refused") return words[status];
  if (message.joined && status === "running") return words.appended;
  const isLastOfItsKind = next?.receipt?.status !== status;
  if (status === "stopped" && isLastOfItsKind) return words.stopped;
  if (status === "with_staff" && role === "user" && !next) return words.with_staff;
}

function timeAbove({ created_at }: Message, previous: Message | undefined, language: string) {
  const since = previous ? created_at - previous.created_at : Date.now() / 1000 - created_at;
  if (!created_at || previous?.created_at === 0 || since < PAUSE_SECONDS) return null;
  const time = new Date(created_at * 1000);
  const locale = navigator.language.startsWith(language) ? undefined : language;
  return (
    <time class="chat-time" dateTime={time.toISOString()}>
      {time.toLocaleString(locale, { dateStyle: "medium", timeStyle: "short" })}
    </time>
  );
}
