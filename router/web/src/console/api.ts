// The admin API, and the hooks through which views read and change things.

import { useCallback, useEffect, useMemo, useRef, useState } from "preact/hooks";
import { Refusal, request, SIGNED_IN } from "../chat/transport";
import type { Get, Routes } from "../server";

export const SIGNED_OUT = "stellwerk:signed-out";
export const FORBIDDEN = "stellwerk:forbidden";
const STALE = "stellwerk:stale";

/** How often a list is read again that a colleague may change. */
export const LIST_SECONDS = 10;

let signIns = 0;

/** `request`, which also tells the console when the sign-in has ended, or the role or what it shows is out of date. */
export const ask: typeof request = async (url, init) => {
  const signInsBefore = signIns;
  try {
    return await request(url, init);
  } catch (error) {
    const code = error instanceof Refusal && error.code;
    if (code === "unauthorized") {
      // A slow refusal may come after the next sign-in. That may be another person's, so only a reading is repeated.
      if (signIns === signInsBefore) dispatchEvent(new Event(SIGNED_OUT));
      else if ((init?.method ?? "GET") === "GET") return ask(url, init);
    }
    if (code === "forbidden") dispatchEvent(new Event(FORBIDDEN));
    if (code === "changed_meanwhile" || (code === "not_found" && init?.method === "DELETE"))
      dispatchEvent(new Event(STALE));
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

export async function signIn(email: string, password: string): Promise<void> {
  await api.post("/api/sign-in", { email, password });
  signIns++;
}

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
  /** The server has said that there is no such thing, and so there is no `data`. */
  isGone?: boolean;
  reload(): Promise<void>;
}

/** Reads `url`, and again after each `seconds` while the tab is visible. An empty one is not read. */
export function useLoad<Path extends keyof Routes["get"]>(url: Path, seconds?: number): Loading<Get<Path>>;
export function useLoad<T>(url: string, seconds?: number): Loading<T>;
export function useLoad<T>(url: string, seconds?: number): Loading<T> {
  const loading = useRead(url, () => api.get<T>(url));
  useRepeat(loading.reload, seconds);
  return loading;
}

/** What `read` gives for `url`. `replace` shows the result of another reading. One that began later is never undone. */
function useRead<T>(
  url: string,
  read: () => Promise<T>,
): Loading<T> & { replace(read: () => Promise<T>): Promise<void> } {
  const [state, setState] = useState<{ url?: string; data?: T; error?: string; isGone?: boolean }>({});
  const latest = useRef({ url, number: 0, shown: 0 });
  latest.current.url = url;
  const replace = async (reading: () => Promise<T>) => {
    if (!url) return;
    if (url !== latest.current.url) return; // A slow action may reload a list whose filter has changed since.
    const mine = ++latest.current.number;
    const result = await reading().then(
      (data) => () => ({ url, data }),
      (error) => (old: typeof state) => {
        const isGone = error instanceof Refusal ? error.status === 404 : old.url === url && old.isGone;
        return { ...(old.url === url && !isGone && old), url, error: explain(error), isGone };
      },
    );
    // On a slow network the next reading begins before this one ends, and must not keep it from being shown.
    if (url !== latest.current.url || mine < latest.current.shown) return;
    latest.current.shown = mine;
    setState(result);
  };
  const reload = useCallback(() => replace(read), [url]);
  useEffect(() => {
    reload();
    const gone = new AbortController();
    for (const event of [STALE, SIGNED_IN]) addEventListener(event, reload, { signal: gone.signal });
    return () => gone.abort();
  }, [reload]);
  return { ...(state.url === url && state), reload, replace };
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
  /** A reload reads each page that is shown, so it is cheap only while this holds. */
  isFirstPage: boolean;
}

/** A list whose pages have `before`. */
export function usePages<Part extends { before?: string | number | null }, Item>(
  url: string,
  items: (page: Part) => Item[],
): Pages<Item> {
  const shown = useMemo(() => ({ pages: 1 }), [url]);
  const extended = async (parts: Part[]): Promise<Part[]> => {
    const before = parts.at(-1)?.before;
    if (parts.length >= shown.pages || (parts.length && !before)) return parts;
    const next = before ? `${url}${url.includes("?") ? "&" : "?"}${path`before=${before}`}` : url;
    return extended([...parts, await api.get<Part>(next)]);
  };
  const { data: parts, error, reload, replace } = useRead(url, () => extended([]));
  const more = () => {
    shown.pages = (parts?.length ?? 0) + 1;
    return replace(() => extended(parts ?? []));
  };
  const hasMore = parts?.at(-1)?.before;
  return {
    data: parts?.flatMap(items),
    error,
    reload,
    more: hasMore ? more : undefined,
    isFirstPage: parts?.length === 1,
  };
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
