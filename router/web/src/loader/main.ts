// /widget.js: shows the bubble, loads the chat's frame on first opening, and offers `window.Stellwerk`.
// It keeps the visitor's token in the site's own storage, since browsers deny or wipe that of a foreign frame.

import { recall, remember } from "../chat/storage";
import { randomId } from "../chat/transport";
import type { Words } from "../chat/words";
import type { Error as ErrorAnswer, Expected, Look } from "../server";
import { chatEntry, coversPage, isChatEntry } from "./back";
import { identitiesOf } from "./identities";
import type { ToFrame, ToSite } from "./protocol";
import { createView, type View } from "./view";

/** For so long a message waits for a promised identity. It then goes anonymously, and is carried over later. */
const IDENTIFYING_MS = 15_000;

const script = document.currentScript as HTMLScriptElement;
const { channel = "", target, language = "", pageQuery: query } = script.dataset;
const server = new URL(script.src).origin;
const address = `${server}/widget/${encodeURIComponent(channel)}`;
const otherTabs = new BroadcastChannel(`stellwerk:${channel}`);
const identities = identitiesOf(channel);
const inline = Boolean(target);
const keptUnder = (isInline: boolean) => `${channel}:unsent${isInline ? ":inline" : ""}`;

let isUsed = recall(channel) !== undefined;
let visitor = recall(channel) ?? randomId();
let identity: string | undefined;
let promised: unknown;
let context: string | undefined;
let identifying = false;
// On a phone the chat covers the page, so it does not follow the visitor to the next one.
let open = inline || (coversPage() ? isChatEntry() : recall(`${channel}:open`, "sessionStorage") !== undefined);
let unread = 0;
/** The tokens for which the server was last asked whether an answer is to be expected. */
let askedFor = "";
let listens = false;
let refusedAt = 0;
let look: Look | undefined;
/** The page's language, as it was when the look was last asked for. */
let pageLanguage = "";
let view: View | undefined;
let entry: ReturnType<typeof chatEntry> | undefined;
let frame: HTMLIFrameElement | undefined;
let ready = false;
let waiting: ToFrame[] = [];

/** Brings the bubble and the frame in line with the variables above. */
function update(...commands: ToFrame[]): void {
  waiting.push(...commands);
  if (!view || !look) return;
  if (pageLanguage !== document.documentElement.lang) askForLook().then(() => update(), console.warn);
  const { wording } = look;
  view.show(open, open ? 0 : unread, wording.words as Words);
  if (!frame && (open || listens)) {
    frame = Object.assign(document.createElement("iframe"), { title: "Chat", allow: "clipboard-write", src: address });
    if (inline) frame.loading = "lazy";
    view.panel.append(frame);
  }
  if (!frame) askWhetherToListen().catch(() => {});
  if (!ready) return;
  const kept = recall(keptUnder(inline), "sessionStorage");
  const page = script.dataset.page === "off" ? undefined : { url: location.href, title: document.title, query };
  const state = { visitor, isUsed, identity, identifying, open, inline, page, context, kept, wording };
  for (const message of [{ state }, ...waiting.splice(0)]) frame?.contentWindow?.postMessage(message, server);
}

async function askForLook(): Promise<Look> {
  pageLanguage = document.documentElement.lang;
  const asked = pageLanguage;
  const answer = await ask<Look>(`look?${new URLSearchParams({ language, page_language: asked })}`);
  if ("error" in answer) throw new Error(answer.error.message);
  if (asked === pageLanguage) look = answer;
  return answer;
}

async function askWhetherToListen(): Promise<void> {
  const tokens = [isUsed && visitor, identity].filter(Boolean);
  const body = JSON.stringify({ tokens });
  if (!tokens.length || identifying || body === askedFor) return;
  askedFor = body;
  const answer = await ask<Expected>("expected", { method: "POST", body });
  if (body !== askedFor) return;
  if (!("error" in answer)) listens = answer.answer;
  else if (answer.error.code === "identity_refused") refuse(answer.error.message);
  update();
}

async function ask<Answer>(path: string, init?: RequestInit): Promise<Answer | ErrorAnswer> {
  return (await fetch(`${address}/${path}`, { ...init, credentials: "omit" })).json();
}

function setOpen(wanted: boolean, bySite = false): void {
  if (!inline && wanted !== open) {
    open = wanted;
    remember(`${channel}:open`, open ? "yes" : undefined, "sessionStorage");
    if (open) entry?.enter();
    else entry?.leave(bySite);
    if (!open && view?.panel.contains(view.host.shadowRoot?.activeElement ?? null)) {
      update();
      view.launcher.focus();
    }
    announce(open ? "open" : "close");
  }
  if (wanted) update({ focus: true });
  else update();
}

function identify(token: Token | PromiseLike<Token>): void {
  promised = token;
  identifying = Boolean(token) && typeof token === "object";
  if (identifying) {
    const settle = (given: Token) => {
      if (promised !== token) return;
      identifying = false;
      if (given) become(given);
      update();
    };
    Promise.resolve(token).then(settle, () => settle(null));
    setTimeout(settle, IDENTIFYING_MS);
  } else if (token) become(String(token));
  else identity = undefined;
  update();
}

function become(token: string): void {
  if (identities.isSpent(token)) {
    refuse("This identity token was in use before reset(). Sign a new one.");
    return;
  }
  // What was written anonymously since another user was here may be theirs.
  if (identities.use(token)) remember(channel);
  takeStoredToken();
  identity = token;
}

function refuse(reason: string): void {
  console.warn(`Stellwerk: ${reason}`);
  // A site that answers with a new identity, signed with the same wrong secret, must not loop.
  if (Date.now() - refusedAt < 30_000) return;
  refusedAt = Date.now();
  announce("identity-refused", reason);
}

/** Another tab may have stored a token, or dropped ours. */
function takeStoredToken(): void {
  const stored = recall(channel);
  if (stored || isUsed) visitor = stored ?? randomId();
  isUsed = Boolean(stored);
}

/** The frame goes at once, so that nothing of the last person stays in sight. */
function forget(): void {
  if (recall(channel) === visitor) remember(channel);
  visitor = randomId();
  takeStoredToken();
  frame?.remove();
  for (const isInline of [true, false]) remember(keptUnder(isInline), undefined, "sessionStorage");
  identity = promised = context = frame = undefined;
  identifying = listens = ready = false;
  unread = refusedAt = 0;
  askedFor = "";
  waiting = [{ forget: true }];
  update();
}

/** A page that was hidden, or kept for Back, may have missed a sign-out or an answer. */
function catchUp(): void {
  if (identity ? identities.isSpent(identity) : isUsed && recall(channel) !== visitor) forget();
  takeStoredToken();
  if (!document.hidden) askedFor = "";
  update();
}

function announce(name: string, detail?: unknown): void {
  dispatchEvent(new CustomEvent(`stellwerk:${name}`, { detail }));
}

function hear({ source, origin, data }: MessageEvent<ToSite>): void {
  if (source !== frame?.contentWindow || origin !== server) return;
  switch (data.name) {
    case "ready":
      ready = true;
      break;
    case "keep":
      remember(keptUnder(inline), data.kept, "sessionStorage");
      return;
    case "unread":
      unread = data.unread;
      break;
    case "close":
      setOpen(false);
      break;
    case "used":
      if (isUsed || identity) break;
      isUsed = true;
      remember(channel, visitor);
      otherTabs.postMessage("used");
      break;
    case "identity-refused":
      refuse(data.reason);
  }
  update();
}

/** Puts the chat into the page, and back into it when a library such as Turbo has replaced the page's content. */
function place(host: HTMLElement): void {
  if (host.isConnected) return;
  ready = false; // A frame that is put back loads anew.
  const parent = target ? document.querySelector(target) : document.body;
  // Such a library keeps a copy of the page for Back, and the copy of a host is empty.
  for (const copy of parent?.querySelectorAll("stellwerk-chat") ?? []) if (!copy.shadowRoot) copy.remove();
  parent?.append(host);
}

async function start(): Promise<void> {
  if (!channel) throw new Error("The script tag needs data-channel.");
  const answer = await askForLook();
  if (document.readyState === "loading") await new Promise((done) => addEventListener("DOMContentLoaded", done));
  view = createView(answer, inline);
  view.launcher.onclick = () => setOpen(!open);
  const { host } = view;
  place(host);
  new MutationObserver(() => place(host)).observe(document, { childList: true, subtree: true });
  update();
  if (!host.isConnected) throw new Error(`No element matches data-target="${target}".`);
}

/** Of a script tag further up. A page may have both a bubble and an inline chat. */
const earlier = (window as { Stellwerk?: Commands }).Stellwerk;
const tag = `${channel} ${target}`;

type Token = string | null | undefined;

interface Commands {
  tags: string[];
  open(): void;
  close(): void;
  send(text: string): void;
  identify(token: Token | PromiseLike<Token>): void;
  setContext(given?: object | null): void;
  reset(): void;
}

const Stellwerk: Commands = {
  tags: [...(earlier?.tags ?? []), tag],
  open: () => setOpen(true),
  close: () => setOpen(false, true),
  send(text: string): void {
    setOpen(true);
    update({ send: String(text) });
  },
  identify(token): void {
    earlier?.identify(token);
    identify(token);
  },
  setContext(given): void {
    earlier?.setContext(given);
    context = JSON.stringify(given ?? undefined);
  },
  reset(): void {
    earlier?.reset();
    remember(channel);
    identities.spendAll();
    otherTabs.postMessage("reset");
    forget();
  },
};

// A tag manager may include the script twice, and Turbo runs it again with each page whose body has it.
if (earlier?.tags.includes(tag)) {
  if (script.dataset.identity) earlier.identify(script.dataset.identity);
} else {
  Object.assign(window, { Stellwerk });
  if (!inline) entry = chatEntry(setOpen);
  addEventListener("message", hear);
  addEventListener("pageshow", ({ persisted }) => persisted && catchUp());
  document.addEventListener("visibilitychange", catchUp);
  addEventListener("storage", ({ key }) => key === `stellwerk:${channel}` && catchUp());
  // Unlike the event above, this also reaches a second script tag of this page, and needs no storage.
  otherTabs.onmessage = ({ data }) => (data === "reset" ? forget() : catchUp());
  identify(script.dataset.identity);
  start().catch((error) => console.warn(`Stellwerk: ${error.message}`));
  announce("ready");
}
