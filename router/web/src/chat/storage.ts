// A browser may forbid storage, or have no room left. The chat then works all the same, until the page is left.

type Kind = "localStorage" | "sessionStorage";

/** What the browser has refused to store. */
const refused = new Map<string, string | undefined>();
let keepElsewhere: ((all?: string) => void) | undefined;

/** Has `keep` store all that the browser refuses to. `kept` is what it was last given, on an earlier page. */
export function fallBackOn(keep: (all?: string) => void, kept = "[]"): void {
  for (const [key, value] of JSON.parse(kept)) refused.set(key, value);
  keepElsewhere = keep;
}

export function recall(key: string, kind: Kind = "localStorage"): string | undefined {
  if (refused.has(key)) return refused.get(key);
  try {
    return window[kind].getItem(`stellwerk:${key}`) ?? undefined;
  } catch {}
}

/** Without a value, it forgets. */
export function remember(key: string, value?: string, kind: Kind = "localStorage"): void {
  refused.delete(key);
  try {
    if (value) window[kind].setItem(`stellwerk:${key}`, value);
    else window[kind].removeItem(`stellwerk:${key}`);
  } catch {
    refused.set(key, value);
    const all = [...refused].filter(([, value]) => value);
    keepElsewhere?.(all.length ? JSON.stringify(all) : undefined);
  }
}
