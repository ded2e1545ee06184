// What the loader on a site and the chat in its frame tell each other. No message's text goes to the site.

import type { Language } from "../chat/words";

export type ByLanguage<T> = T | Partial<Record<Language, T>>;

export interface SiteState {
  /** The anonymous visitor's token. */
  visitor: string;
  identity?: string;
  language: Language;
  open: boolean;
  inline: boolean;
  /** The id of the last message that was there while the chat was open. */
  seen?: string;
}

export type ToFrame = { state: SiteState } | { send: string } | { focus: true };

export type ToSite =
  | { name: "ready" | "close" | "used" }
  | { name: "messages"; latest?: string; unread: number }
  | { name: "identity-refused"; reason: string };

export function chooseLanguage(...wishes: (string | null | undefined)[]): Language {
  const known = [...wishes, ...navigator.languages].find((wish) => /^(en|de)\b/i.test(wish ?? ""));
  return known?.toLowerCase().startsWith("de") ? "de" : "en";
}
