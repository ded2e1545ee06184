// The language that the server has chosen for this visitor.

import type { Wording, Words } from "../chat/words";
import type { Look } from "../server";

/** Gives the page that language and its direction. */
export function adopt(wording: Look["wording"]): Wording {
  Object.assign(document.documentElement, { lang: wording.language, dir: wording.direction });
  return { language: wording.language, words: wording.words as Words };
}

/** The text of a refusal that is no notice of the agent. */
export function refusalText(code: string, { words }: Wording): string | undefined {
  return (words as Record<string, string>)[`error_${code}`];
}
