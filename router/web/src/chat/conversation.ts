// One session in the browser: loads it, follows its events across lost connections, and sends in order.

import { readEvents } from "./events";
import { amend, applyEvent, EMPTY, type Transcript, withStored } from "./transcript";
import {
  isFinal,
  type Message,
  type Outgoing,
  type Page,
  type Rating,
  type Refusal,
  randomId,
  type SessionEvent,
  type Transport,
} from "./transport";
import { keepUnsent, recallUnsent, type Underway } from "./unsent";

/** What is in the input box. */
interface Input {
  text: string;
  files: File[];
}

/** A message that the server has not confirmed yet. */
interface Unsent extends Input, Underway {
  id?: string;
}

export interface State extends Transcript {
  loaded: boolean;
  before?: Page["before"];
  unsent: Unsent[];
  input: Input;
  /** Why the last message came back to the input box, or why another action failed. */
  problem?: unknown;
  /** Why the session cannot be followed any more. */
  ended?: Refusal;
  offline: boolean;
  /** The last whole message from the other side that came while the chat was open. */
  arrived?: Message;
}

const LONGEST_PAUSE_MS = 8000;

/** A message that an earlier page left unsent for longer than this is offered again, and not sent unasked. */
const RESEND_WITHIN_MS = 10 * 60_000;

const lines = (...texts: string[]) => texts.filter(Boolean).join("\n");

export class Conversation {
  state: State = { ...EMPTY, loaded: false, unsent: [], input: { text: "", files: [] }, offline: false };
  readonly listeners = new Set<() => void>();
  #lastEvent = 0;
  #following = false;
  #returned = "";
  #keptUnder?: string;
  #sending: Promise<unknown> = Promise.resolve();
  readonly #closed = new AbortController();

  /** `role` is who writes in the input box. Call `close` when the conversation is no longer shown. */
  constructor(
    readonly transport: Transport,
    readonly role: "user" | "staff" = "user",
  ) {
    this.#keptUnder = transport.unsentKey?.();
    const { text, underway = [] } = this.#keptUnder ? recallUnsent(this.#keptUnder) : { text: "" };
    const unsent = underway.map((message) => ({ ...message, files: [] }));
    this.state = { ...this.state, input: { text, files: [] }, unsent };
    this.#sending = this.#load();
    for (const message of unsent) this.#sending = this.#sending.then(() => this.#takeUp(message));
  }

  close(): void {
    this.#keep();
    this.#closed.abort();
  }

  /** Follows the session again after a refusal, as when the credentials have been renewed. */
  resume(): void {
    if (this.state.ended) this.#follow();
    this.#set({ problem: undefined });
  }

  edit(input: Partial<Input>): void {
    this.#set({ input: { ...this.state.input, ...input }, problem: undefined });
  }

  /** Sends the input box, or the given text. A message that is refused comes back to the input box. */
  send(text?: string): void {
    const input = text === undefined ? this.state.input : { text, files: [] };
    if (!input.text.trim() && !input.files.length) return;
    const unsent: Unsent = { ...input, text: input.text.trim(), key: randomId(), sentAt: Date.now() };
    if (text === undefined) {
      this.#returned = "";
      this.edit({ text: "", files: [] });
    }
    this.#set({ unsent: [...this.state.unsent, unsent] });
    this.#sending = this.#sending.then(() => this.#deliver(unsent));
  }

  stop(): Promise<void> {
    return this.attempt(async () => this.transport.stop?.());
  }

  rate({ id }: Message, rating: Rating | null): Promise<void> {
    return this.attempt(async () => {
      await this.transport.rate?.(id, rating);
      this.#set({ messages: amend(this.state.messages, id, { rating: rating ?? undefined }) });
    });
  }

  loadEarlier(): Promise<void> {
    return this.attempt(async () => {
      const { before } = this.state;
      const page = before && (await this.transport.earlier(before));
      if (page && before === this.state.before) {
        this.#set({ messages: [...page.messages, ...this.state.messages], before: page.before });
        this.learn(page);
      }
    });
  }

  /** Takes the tool calls of a page. */
  readonly learn = ({ tool_calls }: Page): void => {
    this.#set({ activities: withStored(this.state.activities, tool_calls) });
  };

  async #load(): Promise<void> {
    try {
      const history = await this.#persist(() => this.transport.open());
      if (history) {
        this.#lastEvent = history.last_event;
        this.#set({ messages: history.messages, before: history.before, withStaff: history.with_staff });
        this.learn(history);
        if (history.pause) this.#apply({ name: "pause", data: history.pause });
        this.#follow();
      }
    } catch (error) {
      if (isFinal(error)) this.#set({ ended: error });
    }
    this.#set({ loaded: true });
  }

  /** Goes on with a message that was on its way when the last page was left. */
  async #takeUp(unsent: Unsent): Promise<void> {
    if (Date.now() - unsent.sentAt < RESEND_WITHIN_MS) return this.#deliver(unsent);
    const hasArrived = this.state.messages.some(({ role, text }) => role === this.role && text === unsent.text);
    if (hasArrived) this.#settle(unsent);
    else this.#giveBack(unsent);
  }

  async #deliver(unsent: Unsent): Promise<void> {
    const { transport } = this;
    try {
      const outgoing: Outgoing = { key: unsent.key, text: unsent.text, attachments: [] };
      for (const file of unsent.files) {
        const attachment = await this.#persist(async () => transport.upload?.(file));
        if (attachment) outgoing.attachments.push(attachment);
      }
      unsent.id = await this.#persist(() => transport.send(outgoing, (event) => this.#apply(event)));
      this.#keep();
      if (this.state.messages.some(({ id }) => id === unsent.id)) this.#settle(unsent);
      this.#follow();
    } catch (problem) {
      this.#giveBack(unsent, problem);
    }
  }

  /** Puts it into the input box, after those that came back before it and before what was typed since. */
  #giveBack(unsent: Unsent, problem?: unknown): void {
    const { text, files } = this.state.input;
    const earlier = text.startsWith(this.#returned) ? this.#returned : "";
    this.#returned = lines(earlier, unsent.text);
    const input = {
      text: lines(this.#returned, text.slice(earlier.length).trimStart()),
      files: [...files, ...unsent.files],
    };
    this.#settle(unsent);
    this.#set({ input, problem });
  }

  async #follow(): Promise<void> {
    if (this.#following) return;
    this.#following = true;
    try {
      for (;;) {
        // A browser has six connections to a server, so a hidden tab gives its own up.
        while (document.hidden) await this.#pause(60_000);
        const hidden = new AbortController();
        const signal = AbortSignal.any([this.#closed.signal, hidden.signal]);
        const response = await this.#persist(() => this.transport.watch(this.#lastEvent, signal));
        document.addEventListener("visibilitychange", () => hidden.abort(), { signal });
        this.#set({ ended: undefined });
        await this.#read(response).catch(() => {});
        hidden.abort();
        await this.#pause(300);
      }
    } catch (error) {
      if (isFinal(error)) this.#set({ ended: error });
      this.#following = false;
    }
  }

  async #read(response: Response): Promise<void> {
    for await (const event of readEvents(response)) {
      this.#lastEvent = event.id || this.#lastEvent;
      this.#apply(event);
    }
  }

  #apply(event: SessionEvent): void {
    const known = this.state.messages.length;
    this.#set(applyEvent(this.state, event));
    const added = this.state.messages[known];
    if (added?.role === this.role) {
      // Its event may come before the answer to the request that sent it.
      const sent = this.state.unsent.find(({ id, text }) => (id ? id === added.id : text === added.text));
      if (sent) this.#settle(sent);
    } else if (added) {
      this.#set({ arrived: added });
    }
  }

  #settle(sent: Unsent): void {
    this.#set({ unsent: this.state.unsent.filter((other) => other !== sent) });
  }

  /** Asks until the server answers. Throws if it refuses, or the conversation is closed. */
  async #persist<T>(ask: () => Promise<T>): Promise<T> {
    for (let failures = 0; ; failures++) {
      this.#closed.signal.throwIfAborted();
      try {
        const answer = await ask();
        this.#set({ offline: false });
        return answer;
      } catch (error) {
        this.#set({ offline: !isFinal(error) });
        if (isFinal(error)) throw error;
      }
      await this.#pause(Math.min(500 * 2 ** failures, LONGEST_PAUSE_MS) * (0.5 + Math.random() / 2));
    }
  }

  /** Ends early when the network or the tab comes back. */
  async #pause(milliseconds: number): Promise<void> {
    this.#closed.signal.throwIfAborted();
    const over = new AbortController();
    await new Promise((resolve) => {
      setTimeout(resolve, milliseconds);
      addEventListener("online", resolve, { signal: over.signal });
      document.addEventListener("visibilitychange", resolve, { signal: over.signal });
    });
    over.abort();
  }

  /** Runs an action, and shows its failure above the input box. */
  async attempt(action: () => Promise<unknown>): Promise<void> {
    await action().catch((problem) => this.#set({ problem }));
  }

  /** Files cannot be kept, so a message that has some is kept as text for the input box. */
  #keep(): void {
    const key = this.transport.unsentKey?.();
    if (!key || this.#closed.signal.aborted) return;
    if (this.#keptUnder && this.#keptUnder !== key) keepUnsent(this.#keptUnder, { text: "" });
    this.#keptUnder = key;
    const open = this.state.unsent.filter(({ id }) => !id);
    const repeatable = open.filter(({ files }) => !files.length);
    keepUnsent(key, {
      text: lines(...open.filter(({ files }) => files.length).map(({ text }) => text), this.state.input.text),
      underway: repeatable.map(({ key, text, sentAt }) => ({ key, text, sentAt })),
    });
  }

  #set(change: Partial<State>): void {
    this.state = { ...this.state, ...change };
    if (change.input || change.unsent) this.#keep();
    for (const listener of this.listeners) listener();
  }
}
