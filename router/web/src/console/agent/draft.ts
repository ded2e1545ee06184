// The shapes of engine/agents/stored_agents.py, and comparing drafts.

import type { Agent, OutDraft, OutRule } from "../../server";
import type { Values } from "../schema";

export type Draft = OutDraft & Values;

export interface Difference {
  path: string;
  before: unknown;
  after: unknown;
}

/** Whether the canary has withdrawn itself, with no publish since. */
export function canaryGaveUp({ canary, live_version }: Agent): boolean {
  return canary?.state === "failed" && canary.live_version === live_version;
}

export const DRAFT_ROUTE = "/api/agents/{name}/draft";

function isObject(value: unknown): value is Values {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function differences(before: unknown, after: unknown, path = ""): Difference[] {
  if (isObject(before ?? {}) && isObject(after ?? {})) {
    const [a, b] = [(before ?? {}) as Values, (after ?? {}) as Values];
    return Object.keys({ ...a, ...b }).flatMap((key) => differences(a[key], b[key], path ? `${path}.${key}` : key));
  }
  return JSON.stringify(before) === JSON.stringify(after) ? [] : [{ path, before, after }];
}

/** What both made of `base`. Where they changed the same value, `preferred` wins. */
export function merge<T>(base: T, preferred: T, other: T): T {
  if (isObject(preferred) && isObject(other)) {
    const old = (base ?? {}) as Values;
    const merged = Object.keys({ ...other, ...preferred }).map((key) => [
      key,
      merge(old[key], preferred[key], other[key]),
    ]);
    return Object.fromEntries(merged.filter(([, value]) => value !== undefined));
  }
  return differences(base, preferred).length ? preferred : other;
}

/** A copy in which `key` has this value, or is gone if it is undefined. */
export function withEntry<T>(record: Record<string, T>, key: string, value: T | undefined): Record<string, T> {
  const { [key]: _, ...others } = record;
  return value === undefined ? others : { ...record, [key]: value };
}

type ByTool<T> = Record<string, Record<string, T>>;

/** The same for a setting that goes by source and then by tool. */
export function withTool<T>(all: ByTool<T>, source: string, tool: string, value: T | undefined): ByTool<T> {
  const ofSource = withEntry(all[source] ?? {}, tool, value);
  return withEntry(all, source, Object.keys(ofSource).length ? ofSource : undefined);
}

export const FREE: OutRule = { confirm: false, approve: false, limit: null };

/** A tool that may change something starts with confirmation, and one that is taken away loses its rule, and verifies no more. */
export function afterAllowing(
  { actions, verification }: Draft,
  source: string,
  tool: string,
  { isAllowed, onlyReads }: { isAllowed: boolean; onlyReads: boolean },
): Partial<Draft> {
  const rule = actions[source]?.[tool] ?? (onlyReads ? undefined : { ...FREE, confirm: true });
  if (isAllowed) return { actions: withTool(actions, source, tool, rule) };
  return {
    actions: withTool(actions, source, tool, undefined),
    verification: withTool(verification, source, tool, undefined),
  };
}
