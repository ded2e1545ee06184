// What pages are put together from.

import type { ComponentChildren } from "preact";
import type { Loading } from "../api";
import { relativeTime } from "../format";
import { useTitle } from "../route";
import { Button } from "./Button";
import { ICONS, Icon } from "./Icon";

export type Tone = "good" | "warn" | "bad" | "accent";

interface Titled {
  title: string;
  lead?: ComponentChildren;
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

/** A page of ordinary width, with its heading. */
export function Sheet({ title, lead, actions, children }: Titled) {
  useTitle(title);
  return (
    <div class="sheet stack">
      <header class="heading">
        <div>
          <h1>{title}</h1>
          {lead && <p class="muted">{lead}</p>}
        </div>
        <div class="row">{actions}</div>
      </header>
      {children}
    </div>
  );
}

export function Card({ title, lead, actions, children }: Titled) {
  return (
    <section class="card stack">
      <div class="heading">
        <div>
          <h2>{title}</h2>
          {lead && <p class="muted">{lead}</p>}
        </div>
        <div class="row">{actions}</div>
      </div>
      {children}
    </section>
  );
}

/** One line of a `<ul class="list">`. */
export function Item({
  icon,
  title,
  lead,
  actions,
  children,
}: Omit<Titled, "title"> & { icon?: string; title: ComponentChildren }) {
  return (
    <li class="item">
      {icon && (
        <span class="tile">
          <Icon path={icon} />
        </span>
      )}
      <div class="item-text">
        <div class="row item-title">{title}</div>
        {lead && <div class="muted small">{lead}</div>}
      </div>
      <div class="row">{actions}</div>
      {children && <div class="item-more stack">{children}</div>}
    </li>
  );
}

export function Empty({ icon, title, lead, actions }: Titled & { icon: string }) {
  return (
    <div class="empty">
      <span class="tile">
        <Icon path={icon} />
      </span>
      <h2>{title}</h2>
      <p class="muted">{lead}</p>
      {actions}
    </div>
  );
}

export function Badge({ tone, children }: { tone?: Tone; children: ComponentChildren }) {
  return <span class={`badge ${tone ?? ""}`}>{children}</span>;
}

/** Says when a change reaches customers. */
export function Effect({ when }: { when: "publish" | "now" }) {
  return (
    <span class="effect">
      <Icon path={when === "now" ? ICONS.bolt : ICONS.publish} />
      {when === "now" ? "Takes effect at once" : "Takes effect at publish"}
    </span>
  );
}

export function Note({ tone = "accent", children }: { tone?: Tone; children: ComponentChildren }) {
  return (
    <div class={`note ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      {children}
    </div>
  );
}

export function Fold({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <details class="fold">
      <summary>{title}</summary>
      <div class="stack">{children}</div>
    </details>
  );
}

export function Time({ seconds }: { seconds: number }) {
  const time = new Date(seconds * 1000);
  return (
    <time dateTime={time.toISOString()} title={time.toLocaleString()}>
      {relativeTime(seconds)}
    </time>
  );
}

/** Shows what was loaded, or why it was not. */
export function Loaded<T>({ from, children }: { from: Loading<T>; children(data: T): ComponentChildren }) {
  return (
    <>
      {from.error && (
        <Note tone="bad">
          <div class="row apart">
            {from.error} <Button onClick={from.reload}>Try again</Button>
          </div>
        </Note>
      )}
      {from.data !== undefined && children(from.data)}
      {from.data === undefined && !from.error && <p class="loading muted">Loading…</p>}
    </>
  );
}

/** Text with `code` in backticks, as the server's help texts have it. */
export function Prose({ text }: { text: string }) {
  return <>{text.split("`").map((part, place) => (place % 2 ? <code>{part}</code> : part))}</>;
}
