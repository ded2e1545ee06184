// What the loader on a site and the chat in its frame tell each other.
// No text goes to the site, except what is still unsent in a browser that gives the frame no storage.

import type { Look } from "../server";

export interface SiteState {
  /** The anonymous visitor's token. */
  visitor: string;
  /** Whether anything was written with that token. */
  isUsed: boolean;
  identity?: string;
  /** The site is about to say who the visitor is. */
  identifying: boolean;
  /** A page that was loaded before an upgrade gives none. */
  wording?: Look["wording"];
  open: boolean;
  inline: boolean;
  /** `query` names the parameters of the address that may be sent. */
  page?: { url: string; title: string; query?: string };
  /** What the site has given to `setContext`, as JSON. */
  context?: string;
  /** What the frame has last asked the site to keep. */
  kept?: string;
}

export type ToFrame = { state: SiteState } | { send: string } | { focus: true } | { forget: true };

/** The loader answers each but `keep` with the state. */
export type ToSite =
  | { name: "ready" | "close" | "used" | "sending" }
  | { name: "keep"; kept?: string }
  | { name: "unread"; unread: number }
  | { name: "identity-refused"; reason: string };

/** Whom a token claims to be for. Only the server checks its signature. */
export function userOf(identity: string): string {
  try {
    const claims = identity.split(".")[1]?.replaceAll("-", "+").replaceAll("_", "/");
    return `user:${JSON.parse(atob(claims ?? "")).sub}`;
  } catch {
    return identity;
  }
}
