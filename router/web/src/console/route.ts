// The address after "#". The server sees only "/", so a one-time link's token never reaches a log.

import { useEffect, useLayoutEffect, useState } from "preact/hooks";

/** Something on the screen that may hold unsaved work. */
export interface Holder {
  /** Whether that work is lost at this address. Without one, the tab is closed or reloaded. */
  wouldLose(move?: Move): boolean;
  /** What the person is asked then, if it is not about unsaved changes. */
  question?: string;
  /** The address has changed. */
  left?(move: Move): void;
}

interface Move {
  hash: string;
  /** Whether the console itself moves on, as after a save, rather than the person by a link or Back. */
  isOurs: boolean;
}

const holders = new Set<Holder>();
let goingTo: string | undefined;

export function go(to: string, { replace = false } = {}): void {
  const { href } = new URL(`#${to}`, location.href);
  if (href !== location.href) goingTo = href;
  if (replace) location.replace(href);
  else location.hash = to;
}

export function agreesToLoseEdits(question = "Leave without saving? Your changes will be lost."): boolean {
  return confirm(question);
}

/** The parts of the address. Only the root of the console calls it; pages are handed theirs. */
export function useRoute(): string[] {
  const [hash, setHash] = useState(location.hash);
  useLayoutEffect(() => {
    const loser = (move?: Move) => [...holders].find((holder) => holder.wouldLose(move));
    const follow = ({ oldURL, newURL }: HashChangeEvent) => {
      const move = { hash: location.hash, isOurs: newURL === goingTo };
      goingTo = undefined;
      const losing = loser(move);
      if (losing && !agreesToLoseEdits(losing.question)) return history.pushState(null, "", oldURL);
      for (const holder of holders) holder.left?.(move);
      setHash(move.hash);
    };
    const warn = (event: Event) => loser() && event.preventDefault();
    addEventListener("hashchange", follow);
    addEventListener("beforeunload", warn);
    return () => {
      removeEventListener("hashchange", follow);
      removeEventListener("beforeunload", warn);
    };
  }, []);
  return hash.slice(1).split("/").filter(Boolean);
}

/** Asks before the address changes or the tab closes, whenever the holder would lose work by that. */
export function useHolder(holder: Holder): void {
  useLayoutEffect(() => {
    holders.add(holder);
    return () => void holders.delete(holder);
  });
}

/** While `unsaved`, asks before the tab closes or the address leaves `within`. */
export function useLeaveWarning(unsaved: boolean, within: string): void {
  useHolder({ wouldLose: (move) => unsaved && !`${move?.hash}/`.startsWith(`#${within}/`) });
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Stellwerk`;
  }, [title]);
}
