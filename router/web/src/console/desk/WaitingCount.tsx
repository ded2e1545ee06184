import { useLoad } from "../api";
import { unclaimed } from "./board";

const REFRESH_SECONDS = 5;

/** In the menu, so that a waiting contact is seen from every page. */
export function WaitingCount() {
  const waiting = unclaimed(useLoad("/api/desk", REFRESH_SECONDS).data);
  if (!waiting) return null;
  return (
    <span class="side-count">
      {waiting}
      <span class="visually-hidden"> waiting</span>
    </span>
  );
}
