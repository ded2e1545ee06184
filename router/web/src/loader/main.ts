// /widget.js: shows the bubble, loads the chat's frame on first opening, and offers `window.Stellwerk`.
// It keeps the visitor's token in the site's own storage, since browsers deny or wipe that of a foreign frame.

import { recall, remember } from "../chat/storage";
import { randomId } from "../chat/transport";
import type { Error as ErrorAnswer, Look } from "../server";
import { chooseLanguage, type ToFrame, type ToSite } from "./protocol";
import { createView, type View } from "./view";

/** For so long after the visitor last saw a message, the closed chat listens for an answer on every page. */
const LISTENING_MS = 3 * 86_400_000;

const script = document.currentScript as HTMLScriptElement;
const { channel = "", target, language } = script.dataset;
const server = new URL(script.src).origin;
const address = `${server}/widget/${encodeURIComponent(channel)}`;
const otherTabs = new BroadcastChannel(`stellwerk:${channel}`);
const inline = Boolean(target);

let visitor = recall(channel) ?? randomId();
let identity = script.dataset.identity || undefined;
// On a phone the chat covers the page, so it does not follow the visitor to the next one.
let open = inline || (recall(`${channel}:open`, "sessionStorage") !== undefined && innerWidth > 480);
let unread = 0;
let latest: string | undefined;
let { seen, seenAt = 0 } = recallSeen();
let refusedAt = 0;
let look: Look | undefined;
let view: View | undefined;
let frame: HTMLIFrameElement | undefined;
let ready = false;
let waiting: ToFrame[] = [];

/** Brings the bubble and the frame in line with the variables above. */
function update(...commands: ToFrame[]): void {
  waiting.push(...commands);
  if (!view) return;
  const chosen = chooseLanguage(language, look?.language, document.documentElement.lang);
  if (open && latest && latest !== seen) {
    seen = latest;
    remember(`${channel}:seen`, `${Date.now()} ${seen}`);
  }
  if (open) unread = 0;
  view.show(open, unread, chosen);
  if (!frame && (open || Date.now() - seenAt < LISTENING_MS)) {
    frame = Object.assign(document.createElement("iframe"), { title: "Chat", allow: "clipboard-write", src: address });
    if (inline) frame.loading = "lazy";
    view.panel.append(frame);
  }
  if (!ready) return;
  const state = { visitor, identity, open, inline, language: chosen, seen };
  for (const message of [{ state }, ...waiting.splice(0)]) frame?.contentWindow?.postMessage(message, server);
}

function recallSeen(): { seen?: string; seenAt?: number } {
  const [time, seen] = recall(`${channel}:seen`)?.split(" ") ?? [];
  return seen ? { seen, seenAt: Number(time) } : {};
}

function setOpen(wanted: boolean): void {
  if (!inline && wanted !== open) {
    open = wanted;
    remember(`${channel}:open`, open ? "yes" : undefined, "sessionStorage");
    if (!open && view?.panel.contains((view.panel.getRootNode() as ShadowRoot).activeElement)) {
      update();
      view.launcher.focus();
    }
    announce(open ? "open" : "close");
  }
  if (wanted) update({ focus: true });
  else update();
}

function forget(): void {
  visitor = randomId();
  identity = undefined;
  unread = 0;
  seen = latest = undefined;
  waiting = [];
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
    case "messages":
      ({ latest, unread } = data);
      break;
    case "close":
      setOpen(false);
      break;
    case "used":
      if (identity) break;
      remember(channel, visitor);
      otherTabs.postMessage(visitor);
      break;
    case "identity-refused":
      console.warn(`Stellwerk: ${data.reason}`);
      // A site that answers with a new identity, signed with the same wrong secret, must not loop.
      if (Date.now() - refusedAt > 30_000) announce(data.name, data.reason);
      refusedAt = Date.now();
  }
  update();
}

async function start(): Promise<void> {
  if (!channel) throw new Error("The script tag needs data-channel.");
  const answer: Look | ErrorAnswer = await (await fetch(`${address}/look`, { credentials: "omit" })).json();
  if ("error" in answer) throw new Error(answer.error.message);
  if (document.readyState === "loading") await new Promise((done) => addEventListener("DOMContentLoaded", done));
  const place = target ? document.querySelector(target) : null;
  if (target && !place) throw new Error(`No element matches data-target="${target}".`);
  look = answer;
  view = createView(answer, place);
  view.launcher.onclick = () => setOpen(!open);
  update();
}

/** Of a script tag further up. A page may have both a bubble and an inline chat. */
const earlier = (window as { Stellwerk?: Commands }).Stellwerk;
const tag = `${channel} ${target}`;

interface Commands {
  tags: string[];
  open(): void;
  close(): void;
  send(text: string): void;
  identify(token: string): void;
  reset(): void;
}

const Stellwerk: Commands = {
  tags: [...(earlier?.tags ?? []), tag],
  open: () => setOpen(true),
  close: () => setOpen(false),
  send(text: string): void {
    setOpen(true);
    update({ send: String(text) });
  },
  identify(token: string): void {
    earlier?.identify(token);
    identity = token || undefined;
    update();
  },
  reset(): void {
    earlier?.reset();
    remember(channel);
    remember(`${channel}:seen`);
    otherTabs.postMessage(null);
    forget();
  },
};

// A tag manager may include the script twice.
if (!earlier?.tags.includes(tag)) {
  Object.assign(window, { Stellwerk });
  addEventListener("message", hear);
  otherTabs.onmessage = ({ data }) => {
    if (data) visitor = data;
    else forget();
    update();
  };
  start().catch((error) => console.warn(`Stellwerk: ${error.message}`));
  announce("ready");
}
