import { useEffect, useState } from "preact/hooks";
import { useLoad } from "../api";
import { useMe } from "../me";
import { waitingFor } from "./overview";

const REFRESH_SECONDS = 5;

let show: (waiting: number) => void = () => {};

/** The open desk reads more often than the menu, and the two must not disagree. */
export function showInMenu(waiting: number): void {
  show(waiting);
}

/** In the menu, so that a waiting contact is seen from every page. */
export function WaitingCount() {
  const [waiting, setWaiting] = useState(0);
  const overview = useLoad("/api/desk", REFRESH_SECONDS).data;
  const { id } = useMe();
  show = setWaiting;
  useEffect(() => overview && setWaiting(waitingFor(id, overview)), [id, overview]);
  if (!waiting) return null;
  return (
    <span class="side-count">
      {waiting}
      <span class="visually-hidden"> waiting</span>
    </span>
  );
}
