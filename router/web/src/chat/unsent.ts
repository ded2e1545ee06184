// What a person has typed and not yet sent. It outlasts page changes and reloads, and ends with the tab.

import { useState } from "preact/hooks";
import { recall, remember } from "./storage";

/** A message that was on its way. Its key makes it safe to send again. */
export interface Underway {
  key: string;
  text: string;
  sentAt: number;
}

export interface Kept {
  text: string;
  underway?: Underway[];
}

let item = "";
let writer: string | undefined;

/**
 * Says who is typing from now on, and drops what anyone else has left. With nobody, nothing is kept.
 * `place` tells apart the pages that share an origin, such as the console and a sharing link.
 */
export function keepUnsentFor(place: string, person: string | undefined): void {
  item = `unsent:${place}`;
  writer = person;
  write(read());
}

export function recallUnsent(key: string): Kept {
  return read()[key] ?? { text: "" };
}

export function keepUnsent(key: string, kept: Kept): void {
  const { [key]: _, ...others } = read();
  write(kept.text || kept.underway?.length ? { ...others, [key]: kept } : others);
}

/** Like `useState("")`, for a text box whose content is kept under this key. Set it to "" once it is sent. */
export function useUnsentText(key: string): [string, (text: string) => void] {
  const [typed, setTyped] = useState<{ key: string; text: string }>();
  function set(text: string) {
    keepUnsent(key, { text });
    setTyped({ key, text });
  }
  return [typed?.key === key ? typed.text : recallUnsent(key).text, set];
}

function read(): Record<string, Kept> {
  const stored = JSON.parse(recall(item, "sessionStorage") ?? "{}");
  return writer && stored.writer === writer ? stored.texts : {};
}

function write(texts: Record<string, Kept>): void {
  const isWorthKeeping = writer && Object.keys(texts).length > 0;
  remember(item, isWorthKeeping ? JSON.stringify({ writer, texts }) : undefined, "sessionStorage");
}
