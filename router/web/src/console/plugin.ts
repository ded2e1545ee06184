// What a file must export by default to become a part of the console. Each folder is read when the console is built.

import type { ComponentChildren, ComponentType } from "preact";
import type { Draft } from "./agent/draft";
import type { Editor } from "./agent/editor";
import type { Channel } from "./channels/channel";
import type { Right } from "./me";

/** A file of `pages/`. */
export interface Page {
  /** The first part of its address: "team" is shown at #/team. */
  path: string;
  title: string;
  /** Who sees it. The server checks again. */
  right: Right;
  /** Its place in the menu. `icon` is an SVG path in a box of 24, and `Count` follows the title. */
  menu?: { group: "Work" | "Resources" | "Organisation"; order: number; icon: string; Count?: ComponentType };
  /** `rest` holds the later parts of the address. */
  View: ComponentType<{ rest: string[] }>;
}

export interface SectionProps {
  agent: string;
  /** With the edits that are not saved yet. */
  draft: Draft;
  /** Replaces these fields and keeps all others. */
  change(fields: Partial<Draft>): void;
}

/** A file of `agent/sections/`: a card among the agent's settings. */
export interface Section {
  title: string;
  order: number;
  /** The draft's fields that it edits. Those that no section names get a plain form under "More settings". */
  fields: string[];
  effect: "publish" | "now";
  /** Makes the card start folded, showing only this line. */
  summary?(draft: Draft): string;
  /** Left out, the fields get a form made from their schema. */
  View?: ComponentType<SectionProps>;
}

/** A file of `agent/tabs/`. */
export interface Tab {
  path: string;
  title: string;
  order: number;
  View: ComponentType<{ editor: Editor }>;
}

/** A file of `channels/guides/`. A kind without one still gets a form. */
export interface Guide {
  kind: string;
  title: string;
  summary: string;
  order: number;
  icon: string;
  /** Whether this server is all there is to it, so that there is nothing to check. */
  isLocal?: boolean;
  /** Whether the platform must be able to call this server. */
  needsPublicUrl?: boolean;
  /** Those that set-up asks for. The rest stand under "More settings". */
  fields: string[];
  /** In place of descriptions that speak of the API. */
  hints?: Record<string, string>;
  /** Those that the form leaves out. */
  hidden?: string[];
  /** What to do on the platform first. */
  steps?(): ComponentChildren[];
  /** How to put the saved channel to use. `hook` is its webhook's URL. With `reload`, it may offer changes. */
  Use?: ComponentType<{ channel: Channel; hook: string; reload?(): void }>;
}

export function inOrder<T extends { order: number }>(found: unknown[]): T[] {
  return (found as T[]).toSorted((a, b) => a.order - b.order);
}
