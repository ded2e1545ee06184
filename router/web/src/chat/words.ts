// The chat's own words. A visitor gets them from the server, and the console has the English ones built in.

import type english from "../../../../channels/web/words/en.json";

export type Words = typeof english;

export interface Wording {
  language: string;
  words: Words;
}

/** Puts values in place of their names, such as `{limit}`. */
export function filled(text: string, values: Record<string, string | number>): string {
  return text.replace(/\{(\w+)\}/g, (place, name) => `${values[name] ?? place}`);
}
