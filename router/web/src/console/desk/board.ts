// The shapes of engine/desk/overview.py.

import type { Overview as Board } from "../../server";

export const REFRESH_SECONDS = 2;

/** How many contacts wait for a person, or have had no answer since a failure. */
export function unclaimed(board?: Board): number {
  if (!board) return 0;
  const withStaff = board.failures.filter(({ id }) => board.sessions.some((session) => session.id === id));
  return board.sessions.filter(({ handoff }) => !handoff.holder).length + board.failures_total - withStaff.length;
}
