// A browser may forbid storage. The chat then works all the same, until the page is left.

type Kind = "localStorage" | "sessionStorage";

export function recall(key: string, kind: Kind = "localStorage"): string | undefined {
  try {
    return window[kind].getItem(`stellwerk:${key}`) ?? undefined;
  } catch {}
}

/** Without a value, it forgets. */
export function remember(key: string, value?: string, kind: Kind = "localStorage"): void {
  try {
    if (value) window[kind].setItem(`stellwerk:${key}`, value);
    else window[kind].removeItem(`stellwerk:${key}`);
  } catch {}
}
