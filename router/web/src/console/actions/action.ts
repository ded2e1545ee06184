// An action's status in words.

import type { ActionView } from "../../server";

export type Status = ActionView["status"];

export const STATUSES: Record<Status, string> = {
  confirming: "waits for the contact",
  approving: "waits for approval",
  running: "running…",
  done: "done",
  failed: "failed",
  unknown: "outcome unknown",
  declined: "declined",
  expired: "expired",
  cancelled: "cancelled",
};

export function isOpen(status?: string): boolean {
  return status === "confirming" || status === "approving" || status === "running";
}
