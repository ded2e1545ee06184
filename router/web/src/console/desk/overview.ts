// What follows from the desk's overview, whose shapes are those of engine/desk/overview.py.

import type { Overview, Waiting } from "../../server";

export const REFRESH_SECONDS = 2;

/** Whether somebody holds the session, and owes its contact an answer. */
export function needsAnswer({ handoff, last_role }: Waiting): boolean {
  return Boolean(handoff.holder_id) && last_role === "user" && handoff.deadline !== null;
}

/** How many contacts wait for this member: unclaimed, in their own session, or with an action, follow-up or failure. */
export function waitingFor(member: string, overview?: Overview): number {
  if (!overview) return 0;
  const { sessions, follow_ups, failures, failures_total, actions, actions_total } = overview;
  const waiting = new Set([
    ...failures.map(({ id }) => id),
    ...follow_ups.filter(({ status }) => status === "open").map(({ id, opened_in }) => opened_in ?? id),
  ]);
  for (const session of sessions) {
    const { holder_id } = session.handoff;
    if (!holder_id || (holder_id === member && needsAnswer(session))) waiting.add(session.id);
    else waiting.delete(session.id);
  }
  for (const { session_id } of actions) waiting.add(session_id);
  return waiting.size + failures_total - failures.length + actions_total - actions.length;
}
