// The address after "#". The server sees only "/", so a one-time link's token never reaches a log.

import { useEffect, useLayoutEffect, useState } from "preact/hooks";

let wouldLoseEdits: ((hash: string) => boolean) | undefined;

export function go(to: string, { replace = false } = {}): void {
  if (replace) location.replace(`#${to}`);
  else location.hash = to;
}

/** The parts of the address. Only the root of the console calls it; pages are handed theirs. */
export function useRoute(): string[] {
  const [hash, setHash] = useState(location.hash);
  useLayoutEffect(() => {
    const follow = ({ oldURL }: HashChangeEvent) => {
      const stay = wouldLoseEdits?.(location.hash) && !confirm("Leave without saving? Your changes will be lost.");
      if (stay) history.pushState(null, "", oldURL);
      else setHash(location.hash);
    };
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return hash.slice(1).split("/").filter(Boolean);
}

/** While `unsaved`, asks before the tab closes or the address leaves `within`. */
export function useLeaveWarning(unsaved: boolean, within: string): void {
  useLayoutEffect(() => {
    if (!unsaved) return;
    const warn = (event: Event) => event.preventDefault();
    wouldLoseEdits = (hash) => !`${hash}/`.startsWith(`#${within}/`);
    addEventListener("beforeunload", warn);
    return () => {
      wouldLoseEdits = undefined;
      removeEventListener("beforeunload", warn);
    };
  }, [unsaved, within]);
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Stellwerk`;
  }, [title]);
}
