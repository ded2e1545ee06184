// The shapes of engine/desk/board.py.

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

export interface Board {
  sessions: Waiting[];
  follow_ups: KeyEvent[];
}

export function unclaimed(board?: Board): number {
  return board?.sessions.filter(({ handoff }) => !handoff.holder).length ?? 0;
}

export interface Standing {
  with_staff: boolean;
  handoff: Handoff | null;
  notes: { id: string; author: string | null; text: string; created_at: number }[];
  has_follow_up: boolean;
}
