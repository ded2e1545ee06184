// The shapes of engine/desk/overview.py.

import type { KeyEvent } from "../contacts/contact";
import type { Session } from "../sessions/session";

export const REFRESH_SECONDS = 2;

interface Handoff {
  asked_at: number;
  deadline: number | null;
  holder_id: string | null;
  holder: string | null;
}

export interface Waiting extends Session {
  transferred: boolean;
  last_role: string | null;
  last_text: string | null;
  handoff: Handoff;
}

export interface Failure extends Omit<Session, "updated_at"> {
  failed_at: number;
  text: string;
  cause: string | null;
  state: "open" | "queued" | "running" | "blocked";
  obstacle: string | null;
}

export interface Board {
  sessions: Waiting[];
  follow_ups: KeyEvent[];
  failures: Failure[];
  failures_total: number;
}

/** How many contacts wait for a person, or have had no answer since a failure. */
export function unclaimed(board?: Board): number {
  if (!board) return 0;
  const withStaff = board.failures.filter(({ id }) => board.sessions.some((session) => session.id === id));
  return board.sessions.filter(({ handoff }) => !handoff.holder).length + board.failures_total - withStaff.length;
}

export interface Standing {
  with_staff: boolean;
  handoff: Handoff | null;
  notes: { id: string; author: string | null; text: string; created_at: number }[];
  has_follow_up: boolean;
  failure: Failure | null;
}
