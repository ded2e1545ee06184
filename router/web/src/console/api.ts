// The admin API, and the hooks through which views read and change things.

import { useCallback, useEffect, useRef, useState } from "preact/hooks";
import { Refusal, request } from "../chat/transport";
import type { Get, Routes } from "../server";

export const SIGNED_OUT = "stellwerk:signed-out";
const STALE = "stellwerk:stale";

/** `request`, which also tells the console when the sign-in has ended, or what it shows is out of date. */
export const ask: typeof request = async (url, init) => {
  try {
    return await request(url, init);
  } catch (error) {
    if (error instanceof Refusal && error.code === "unauthorized") dispatchEvent(new Event(SIGNED_OUT));
    if (error instanceof Refusal && error.code === "changed_meanwhile") dispatchEvent(new Event(STALE));
    throw error;
  }
};

/** A fixed path tells the answer's type. One that is put together needs it said, as in `Get<"/api/agents/{name}">`. */
interface Method<Answers> {
  <Path extends keyof Answers>(url: Path, json?: unknown, headers?: HeadersInit): Promise<Answers[Path]>;
  <T = unknown>(url: string, json?: unknown, headers?: HeadersInit): Promise<T>;
}

function method<Answers>(name: string): Method<Answers> {
  return async (url: unknown, json?: unknown, headers?: HeadersInit) =>
    (await ask(String(url), { method: name, json, headers })).json();
}

export const api = {
  get: method<Routes["get"]>("GET"),
  post: method<Routes["post"]>("POST"),
  put: method<Routes["put"]>("PUT"),
  delete: method("DELETE"),
};

/** A profile, server, channel or the like, as it was last read. */
export interface Seen {
  updated_at?: number;
}

/** Refused if someone else has saved it since it was seen or, for a new one, has taken the name. */
export function saveResource<T = unknown>(url: string, values: unknown, seen?: Seen): Promise<T> {
  return api.put<T>(url, values, ifUnchanged(seen));
}

export function ifUnchanged(seen?: Seen): HeadersInit {
  return { "If-Match": `${seen?.updated_at ?? 0}` };
}

/** For a change that only the console can see. */
export function changedMeanwhile(what: string): Error {
  dispatchEvent(new Event(STALE));
  return new Error(`Someone else has saved or deleted ${what} meanwhile, so nothing was saved. Open it again.`);
}

/** A template tag that encodes each value: path`/api/agents/${name}`. */
export function path(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

export function withQuery(url: string, values: Record<string, string | number | undefined>): string {
  const given = Object.entries(values).flatMap(([name, value]) => (value ? [[name, `${value}`]] : []));
  return given.length ? `${url}?${new URLSearchParams(given)}` : url;
}

export function explain(error: unknown): string {
  if (error instanceof TypeError) return "The server cannot be reached. Check your connection and try again.";
  return error instanceof Error ? error.message : String(error);
}

export interface Loading<T> {
  data?: T;
  error?: string;
  reload(): Promise<void>;
}

/** Reads `url`, and again after each `seconds` while the tab is visible. */
export function useLoad<Path extends keyof Routes["get"]>(url: Path, seconds?: number): Loading<Get<Path>>;
export function useLoad<T>(url: string, seconds?: number): Loading<T>;
export function useLoad<T>(url: string, seconds?: number): Loading<T> {
  const [state, setState] = useState<{ url?: string; data?: T; error?: string }>({});
  const latest = useRef(0);
  const reload = useCallback(async () => {
    const mine = ++latest.current;
    try {
      const data = await api.get<T>(url);
      if (mine === latest.current) setState({ url, data });
    } catch (error) {
      if (mine === latest.current) setState((old) => ({ ...(old.url === url && old), url, error: explain(error) }));
    }
  }, [url]);
  useEffect(() => {
    reload();
    addEventListener(STALE, reload);
    return () => removeEventListener(STALE, reload);
  }, [reload]);
  useRepeat(reload, seconds);
  return { ...(state.url === url && state), reload };
}

export function useRepeat(work: () => unknown, seconds?: number): void {
  useEffect(() => {
    if (!seconds) return;
    const ifVisible = () => document.hidden || work();
    const timer = setInterval(ifVisible, seconds * 1000);
    addEventListener("focus", ifVisible);
    return () => {
      clearInterval(timer);
      removeEventListener("focus", ifVisible);
    };
  }, [work, seconds]);
}

interface Pages<Item> extends Loading<Item[]> {
  /** There while a further page is. */
  more?(): Promise<void>;
  /** A reload drops the later pages. */
  isFirstPage: boolean;
}

/** A list whose pages have `before`. */
export function usePages<Part extends { before?: string | number | null }, Item>(
  url: string,
  items: (page: Part) => Item[],
): Pages<Item> {
  const first = useLoad<Part>(url);
  const [later, setLater] = useState<{ after?: Part; parts: Part[] }>({ parts: [] });
  const parts = first.data && [first.data, ...(later.after === first.data ? later.parts : [])];
  const before = parts?.at(-1)?.before;
  const more = async () => {
    const next = await api.get<Part>(`${url}${url.includes("?") ? "&" : "?"}${path`before=${before ?? ""}`}`);
    setLater({ after: first.data, parts: [...(parts ?? []).slice(1), next] });
  };
  const data = parts?.flatMap(items);
  return { ...first, data, more: before ? more : undefined, isFirstPage: parts?.length === 1 };
}

/** `value`, once it has stood still for a moment. */
export function useSettled<T>(value: T): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), 200);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}
