// One session in the browser: loads it, follows its events across lost connections, and sends in order.

import type { Choice } from "../server";
import { readEvents } from "./events";
import { amend, applyEvent, EMPTY, type Transcript, unseen, withStored } from "./transcript";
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
import { currentWriter, isStoredAs, keepUnsent, lines, recallUnsent, type Underway } from "./unsent";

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
const MOST_MARKED = 200;

/** A message that an earlier page left unsent for longer than this is offered again, and not sent unasked. */
const RESEND_WITHIN_MS = 10 * 60_000;

export class Conversation {
  state: State = { ...EMPTY, loaded: false, unsent: [], input: { text: "", files: [] }, offline: false };
  readonly listeners = new Set<() => void>();
  #lastEvent = 0;
  #following?: AbortController;
  #page: "awaited" | "refused" | "loaded" = "awaited";
  /** Lets a message go on that waits for new credentials. */
  #resumed?: () => void;
  #returned = "";
  #keptUnder?: string;
  #sending: Promise<unknown> = Promise.resolve();
  readonly #writer = currentWriter();
  readonly #closed = new AbortController();
  readonly #sendingEnded = new AbortController();

  /** `role` is who writes in the input box. Call `close` when the conversation is no longer shown. */
  constructor(
    readonly transport: Transport,
    readonly role: "user" | "staff" = "user",
  ) {
    this.#keptUnder = transport.unsentKey?.();
    const { text, files = [], underway = [] } = this.#keptUnder ? recallUnsent(this.#keptUnder) : { text: "" };
    const unsent = underway.map((message) => ({ ...message, files: [] }));
    this.state = { ...this.state, input: { text, files }, unsent };
    this.#sending = this.#load();
    for (const message of unsent) this.#enqueue(() => this.#takeUp(message));
  }

  close(): void {
    this.#keep();
    this.#closed.abort();
    const end = () => this.#sendingEnded.abort();
    if (this.transport.onLeftUnsent && this.state.unsent.length) setTimeout(end, RESEND_WITHIN_MS);
    else end();
  }

  /** Goes on with all that was refused for its credentials, once those have been renewed. */
  resume(): void {
    if (this.#page === "refused") this.reopen();
    else if (this.state.ended) this.#follow();
    if (!this.#resumed) return;
    this.#set({ problem: undefined });
    this.#resumed();
    this.#resumed = undefined;
  }

  /** Loads the session anew, as when another has taken its place. What is typed or on its way stays. */
  reopen(): void {
    if (this.#page === "awaited") return;
    this.#page = "awaited";
    this.#following?.abort();
    this.#following = undefined;
    this.#set({ ended: undefined, input: this.state.input });
    this.#enqueue(() => this.#load());
  }

  /** Tells the server that the reader has seen all that is shown. */
  markSeen(): void {
    const ids = unseen(this.state.messages).map(({ id }) => id);
    if (!ids.length) return;
    this.#set({ messages: this.state.messages.map((message) => ({ ...message, seen: true })) });
    this.#persist(async () => this.transport.markSeen?.(ids.slice(-MOST_MARKED))).catch(() => {});
  }

  edit(input: Partial<Input>): void {
    this.#set({ input: { ...this.state.input, ...input }, problem: undefined });
  }

  /** Sends the input box, or the given text. A message that is refused comes back to the input box. */
  send(text?: string): void {
    const input = text === undefined ? this.state.input : { text, files: [] };
    if (!input.text.trim() && !input.files.length) return;
    if (text === undefined) {
      this.#returned = "";
      this.edit({ text: "", files: [] });
    }
    this.#post({ ...input, text: input.text.trim() });
  }

  /** Whether the reply's choices are open, and no press of one is on its way. */
  canPress(replyId: string): boolean {
    const { messages, unsent, ended } = this.state;
    const { choices = [], choices_open } = messages.find(({ id }) => id === replyId) ?? {};
    const isUnderway = unsent.some(({ choice }) => choices.some(({ id }) => id === choice));
    return Boolean(choices_open) && this.role === "user" && !ended && !isUnderway;
  }

  press(replyId: string, { id, label }: Choice): void {
    if (!this.canPress(replyId)) return;
    this.#set({ problem: undefined });
    this.#post({ text: label, files: [], choice: id });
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

  #post(message: Input & { choice?: string }): void {
    const lastQuestion = this.state.messages.filter(({ choices_open }) => choices_open).at(-1)?.id ?? "";
    const unsent: Unsent = { ...message, key: randomId(), sentAt: Date.now(), lastQuestion };
    this.#set({ unsent: [...this.state.unsent, unsent] });
    this.#enqueue(() => this.#deliver(unsent));
  }

  #enqueue(step: () => Promise<void>): void {
    this.#sending = this.#sending.then(step);
  }

  async #load(): Promise<void> {
    try {
      const history = await this.#persist(() => this.transport.open());
      const { messages = [], before, with_staff: withStaff = false, last_event = 0 } = history ?? {};
      const last = messages.at(-1);
      const isNews =
        this.state.loaded && last?.role !== this.role && !this.state.messages.some(({ id }) => id === last?.id);
      const unsent = this.state.unsent.filter(({ id }) => !id);
      this.#page = "loaded";
      this.#lastEvent = last_event;
      this.#set({ messages, before, withStaff, unsent, live: undefined, arrived: isNews ? last : this.state.arrived });
      if (history) {
        this.learn(history);
        if (history.pause) this.#apply({ name: "pause", data: history.pause });
        this.#follow();
      }
    } catch (error) {
      this.#page = "refused";
      if (isFinal(error)) this.#set({ ended: error });
    }
    this.#set({ loaded: true });
  }

  /** Goes on with a message that was on its way when the last page was left, or its writer signed in. */
  async #takeUp(unsent: Unsent): Promise<void> {
    if (this.#hasArrived(unsent)) this.#settle(unsent);
    else if (Date.now() - unsent.sentAt < RESEND_WITHIN_MS) await this.#deliver(unsent);
    else this.#giveBack(unsent);
  }

  /** The server knows a repeated key only from the same credentials. */
  #hasArrived({ text, after, sentAt }: Unsent): boolean {
    if (after === undefined) return false;
    const { messages } = this.state;
    const since = messages.slice(messages.findIndex(({ id }) => id === after) + 1);
    const earliest = (sentAt - RESEND_WITHIN_MS) / 1000; // The two clocks may differ.
    return since.some((it) => it.role === this.role && isStoredAs(text, it.text) && it.created_at > earliest);
  }

  async #deliver(unsent: Unsent): Promise<void> {
    const { transport } = this;
    // One with files is kept for the input box at a close, and so must not go on as well.
    const over = (unsent.files.length ? this.#closed : this.#sendingEnded).signal;
    try {
      await transport.identified?.();
      const { key, text, choice, lastQuestion, sentAt } = unsent;
      const outgoing: Outgoing = { key, text, choice, lastQuestion, sentAt, attachments: [] };
      for (const file of unsent.files) {
        const attachment = await this.#persistAsWriter(async () => transport.upload?.(file), over);
        if (attachment) outgoing.attachments.push(attachment);
      }
      unsent.after ??= this.state.messages.at(-1)?.id ?? "";
      this.#keep();
      unsent.id = await this.#persistAsWriter(() => transport.send(outgoing, (event) => this.#apply(event)), over);
      this.#keep();
      this.#settleLeft(unsent, "");
      if (this.state.messages.some(({ id }) => id === unsent.id)) this.#settle(unsent);
      this.#follow();
    } catch (problem) {
      this.#giveBack(unsent, problem);
      if (this.#settleLeft(unsent, unsent.text)) transport.onLeftUnsent?.(problem);
    }
  }

  /** After a close, takes a message off those that were kept as on their way. Gives whether it was among them. */
  #settleLeft({ key }: Unsent, returned: string): boolean {
    const name = this.#keptUnder;
    if (!name || !this.transport.onLeftUnsent || !this.#closed.signal.aborted) return false;
    const { text, files, underway = [] } = recallUnsent(name);
    const others = underway.filter((message) => message.key !== key);
    if (others.length === underway.length) return false;
    keepUnsent(name, { text: lines(text, returned), files, underway: others });
    return true;
  }

  /** Like `#persist`, but it says so if the writer's identity is refused, and waits for `resume`. */
  async #persistAsWriter<T>(ask: () => Promise<T>, over: AbortSignal): Promise<T> {
    for (;;) {
      try {
        return await this.#persist(ask, over);
      } catch (problem) {
        if (!isFinal(problem) || problem.code !== "identity_refused") throw problem;
        await new Promise<void>((resolve) => {
          this.#resumed = resolve;
          this.#set({ problem });
        });
      }
    }
  }

  /** Puts it into the input box, after those that came back before it and before what was typed since. */
  #giveBack(unsent: Unsent, problem?: unknown): void {
    if (unsent.choice) {
      this.#dropPress(unsent, problem);
      return;
    }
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

  /** The buttons can be pressed again, unless the server has said that they are closed. */
  #dropPress(press: Unsent, problem?: unknown): void {
    const { messages } = this.state;
    const asked = messages.find(({ choices }) => choices?.some(({ id }) => id === press.choice));
    const isClosed = asked && isFinal(problem) && problem.code === "choice_closed";
    this.#set({ problem, messages: isClosed ? amend(messages, asked.id, { choices_open: false }) : messages });
    this.#settle(press);
  }

  async #follow(): Promise<void> {
    if (this.#following || this.#page === "awaited") return;
    this.#following = new AbortController();
    const over = AbortSignal.any([this.#closed.signal, this.#following.signal]);
    try {
      for (;;) {
        // A browser has six connections to a server, so a hidden tab gives its own up.
        while (document.hidden) await this.#pause(60_000, over);
        const hidden = new AbortController();
        const signal = AbortSignal.any([over, hidden.signal]);
        const response = await this.#persist(() => this.transport.watch(this.#lastEvent, signal), over);
        document.addEventListener("visibilitychange", () => hidden.abort(), { signal });
        this.#set({ ended: undefined });
        await this.#read(response, over).catch(() => {});
        hidden.abort();
        await this.#pause(300, over);
      }
    } catch (error) {
      if (over.aborted) return;
      if (isFinal(error)) this.#set({ ended: error });
      this.#following = undefined;
    }
  }

  async #read(response: Response, over: AbortSignal): Promise<void> {
    for await (const event of readEvents(response)) {
      over.throwIfAborted();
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
      const sent = this.state.unsent.find(({ id, text }) => (id ? id === added.id : isStoredAs(text, added.text)));
      if (sent) this.#settle(sent);
    } else if (added) {
      this.#set({ arrived: added });
    }
  }

  #settle(sent: Unsent): void {
    this.#set({ unsent: this.state.unsent.filter((other) => other !== sent) });
  }

  /** Asks until the server answers. Throws if it refuses, or the answer is no longer wanted. */
  async #persist<T>(ask: () => Promise<T>, over = this.#closed.signal): Promise<T> {
    for (let failures = 0; ; failures++) {
      over.throwIfAborted();
      try {
        const answer = await ask();
        this.#set({ offline: false });
        return answer;
      } catch (error) {
        over.throwIfAborted();
        this.#set({ offline: !isFinal(error) });
        if (isFinal(error)) throw error;
      }
      await this.#pause(Math.min(500 * 2 ** failures, LONGEST_PAUSE_MS) * (0.5 + Math.random() / 2), over);
    }
  }

  /** Ends early when the network or the tab comes back. */
  async #pause(milliseconds: number, over: AbortSignal): Promise<void> {
    over.throwIfAborted();
    const done = new AbortController();
    await new Promise((resolve) => {
      setTimeout(resolve, milliseconds);
      addEventListener("online", resolve, { signal: done.signal });
      document.addEventListener("visibilitychange", resolve, { signal: done.signal });
    });
    done.abort();
  }

  /** Runs an action, and shows its failure above the input box. */
  async attempt(action: () => Promise<unknown>): Promise<void> {
    await action().catch((problem) => this.#set({ problem }));
  }

  /** A message with files is kept for the input box, since a reload loses the files. */
  #keep(): void {
    const key = this.transport.unsentKey?.();
    if (!key || this.#closed.signal.aborted || this.#writer !== currentWriter()) return;
    if (this.#keptUnder && this.#keptUnder !== key) keepUnsent(this.#keptUnder, { text: "" });
    this.#keptUnder = key;
    const open = this.state.unsent.filter(({ id }) => !id);
    const inputs = [...open.filter(({ files }) => files.length), this.state.input];
    const repeatable = open.filter(({ files }) => !files.length);
    keepUnsent(key, {
      text: lines(...inputs.map(({ text }) => text)),
      files: inputs.flatMap(({ files }) => files),
      underway: repeatable.map(({ files: _, ...underway }) => underway),
    });
  }

  #set(change: Partial<State>): void {
    this.state = { ...this.state, ...change };
    if (change.input || change.unsent) this.#keep();
    for (const listener of this.listeners) listener();
  }
}
