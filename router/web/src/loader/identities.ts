// The identity tokens that this browser has been given, as short hashes. A token itself is never stored.
// Back can bring a token out of the browser's cache after a sign-out, and it must then open nothing.

import { recall, remember } from "../chat/storage";
import { userOf } from "./protocol";

/** Far more than the pages that Back can reach. */
const MOST_TOKENS = 500;

interface Known {
  /** Whom the last token since the last sign-out was for. */
  user?: string;
  used: string[];
  spent: string[];
}

export function identitiesOf(channel: string) {
  const key = `${channel}:identities`;
  const read = (): Known => ({ used: [], spent: [], ...JSON.parse(recall(key) ?? "{}") });
  const write = (known: Known) => remember(key, JSON.stringify(known));
  return {
    isSpent: (token: string) => read().spent.includes(hash(token)),

    /** Tells whether it follows another user's, without a sign-out between them. */
    use(token: string): boolean {
      const { user, used, spent } = read();
      const next = hash(userOf(token));
      write({ user: next, used: latest([...used, hash(token)]), spent });
      return user !== undefined && user !== next;
    },

    spendAll(): void {
      const { used, spent } = read();
      if (used.length) write({ used: [], spent: latest([...spent, ...used]) });
    },
  };
}

function latest(hashes: string[]): string[] {
  return [...new Set(hashes)].slice(-MOST_TOKENS);
}

/** FNV-1a. The browser's own digests are asynchronous, and missing on plain HTTP. */
function hash(text: string): string {
  const sum = [...text].reduce((sum, letter) => Math.imul(sum ^ letter.charCodeAt(0), 16777619), 2166136261);
  return (sum >>> 0).toString(36);
}
