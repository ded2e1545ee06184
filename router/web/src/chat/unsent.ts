// What a person has typed and not yet sent. It outlasts page changes and reloads, and ends with the tab.

import { useState } from "preact/hooks";
import { recall, remember } from "./storage";
import type { Written } from "./transport";

/** A message that was on its way. Its key makes it safe to send again. */
export interface Underway extends Written {
  key: string;
  text: string;
  /** Set with the first attempt: the id of the last message before it, or "". */
  after?: string;
}

export interface Kept {
  text: string;
  underway?: Underway[];
  /** These last only until the page is left. */
  files?: File[];
}

/** `place` tells apart the pages that share an origin, such as the console and a sharing link. */
export interface Writer {
  place: string;
  person?: string;
}

let writer: Writer = { place: "" };
const keptFiles = new Map<string, File[] | undefined>();

export const lines = (...texts: string[]) => texts.filter(Boolean).join("\n");

/** What engine/sessions/masking.py leaves in place of a card number or a pattern's match. */
const MASK = /\[(?:card ending|masked)\b[^[\]]*\]/;

/** Whether the server may have stored the typed text so. A mask stands for any characters. */
export function isStoredAs(typed: string, stored: string): boolean {
  const [first = "", ...others] = stored.split(MASK);
  const last = others.pop();
  if (last === undefined) return typed === stored;
  let place = first.length;
  for (const piece of others) {
    place = typed.indexOf(piece, place);
    if (place < 0) return false;
    place += piece.length;
  }
  return typed.startsWith(first) && typed.slice(place).endsWith(last);
}

/**
 * Says who is typing from now on, and drops what anyone else has left in that place. With nobody, nothing is kept.
 * `formerly` is the same person before they signed in, whose texts become theirs.
 */
export function keepUnsentFor(place: string, person: string | undefined, formerly?: Writer): void {
  if (place === writer.place && person === writer.person) return;
  if (!formerly || formerly.person !== writer.person) keptFiles.clear();
  writer = { place, person };
  const texts = read(writer);
  for (const [key, { text, underway = [] }] of Object.entries(formerly ? read(formerly) : {})) {
    texts[key] = {
      text: lines(texts[key]?.text ?? "", text),
      underway: [...(texts[key]?.underway ?? []), ...underway],
    };
  }
  if (formerly) dropUnsent(formerly.place);
  write(writer, texts);
}

export function dropUnsent(place: string): void {
  write({ place }, {});
}

/** The same object until another person is typing. What an earlier writer's views still hold must not be kept. */
export function currentWriter(): Writer {
  return writer;
}

export function recallUnsent(key: string): Kept {
  return { text: "", ...read(writer)[key], files: keptFiles.get(key) };
}

export function keepUnsent(key: string, { files, ...kept }: Kept): void {
  const { [key]: _, ...others } = read(writer);
  keptFiles.set(key, files);
  write(writer, kept.text || kept.underway?.length ? { ...others, [key]: kept } : others);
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

function read({ place, person }: Writer): Record<string, Kept> {
  const stored = JSON.parse(recall(`unsent:${place}`, "sessionStorage") ?? "{}");
  return person && stored.person === person ? stored.texts : {};
}

function write({ place, person }: Writer, texts: Record<string, Kept>): void {
  const isWorthKeeping = person && Object.keys(texts).length > 0;
  remember(`unsent:${place}`, isWorthKeeping ? JSON.stringify({ person, texts }) : undefined, "sessionStorage");
}
