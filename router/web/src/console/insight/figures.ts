// The shapes of router/api/admin/insight.py, and how each figure is written.

import type { Figures } from "../../server";
import { compact } from "../format";

export type Dimension = "agent" | "channel" | "version";

export interface Measure {
  field: keyof Figures;
  title: string;
  /** Over a table's column. */
  short: string;
  /** An average, of which the parts do not add up to the whole. */
  line?: boolean;
  write(value: number, currency: string): string;
}

export function money(amount: number, currency: string): string {
  const digits = amount > 0 && amount < 0.1 ? { maximumSignificantDigits: 2 } : {};
  return amount.toLocaleString("en", { style: "currency", currency, ...digits });
}

export function duration(ms: number | null): string {
  if (ms === null) return "–";
  return ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toLocaleString("en", { maximumFractionDigits: 1 })} s`;
}

export function share(part: number, whole: number): string {
  return whole ? (part / whole).toLocaleString("en", { style: "percent", maximumFractionDigits: 1 }) : "–";
}

function amount(value: number): string {
  return value < 100_000 ? value.toLocaleString("en", { maximumFractionDigits: 0 }) : compact(value);
}

export const MEASURES: Measure[] = [
  { field: "turns", title: "Turns", short: "Turns", write: amount },
  { field: "total_tokens", title: "Tokens", short: "Tokens", write: amount },
  {
    field: "cached_share",
    title: "Input from the cache",
    short: "Cached",
    line: true,
    write: (value) => share(value, 1),
  },
  { field: "cost", title: "Cost", short: "Cost", write: money },
  {
    field: "first_token_mean_ms",
    title: "Mean time to first token",
    short: "First token",
    line: true,
    write: duration,
  },
  { field: "failures", title: "Failed turns", short: "Failed", write: amount },
  { field: "merged_messages", title: "Merged messages", short: "Merged", write: amount },
  { field: "handoffs", title: "Handoffs", short: "Handoffs", write: amount },
  { field: "thumbs_up", title: "Thumbs up", short: "Up", write: amount },
  { field: "thumbs_down", title: "Thumbs down", short: "Down", write: amount },
];

export function written({ field, write }: Measure, figures: Figures, currency: string): string {
  const value = figures[field];
  return value === null ? "–" : write(value, currency);
}

const DAY_MS = 86_400_000;

/** Today and the days before it, in UTC, oldest first. */
export function lastDays(count: number): string[] {
  const now = Date.now();
  return Array.from({ length: count }, (_, n) => new Date(now - (count - 1 - n) * DAY_MS).toISOString().slice(0, 10));
}

export function dayTitle(day: string | number): string {
  return new Date(day).toLocaleDateString("en", { month: "short", day: "numeric", timeZone: "UTC" });
}
