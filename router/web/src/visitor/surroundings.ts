// What goes with a message for the model: the page on which it was written, and what the site says of it.
// Secrets are taken out here, so that they never leave the browser.

import type { SiteState } from "../loader/protocol";

/** The server's limits. A visitor's message must not be refused for what the site has added. */
const LONGEST_URL = 2000;
const LONGEST_TITLE = 200;
const LARGEST_CONTEXT = 4096;

/** A path has long slugs, so there it takes a UUID, a long run with a digit, or letters of ever-changing case. */
const SECRET_SEGMENT = [/[\da-f]{8}(-[\da-f]{4}){3}|(?=[a-z]*\d)[a-z\d]{16}|@|%40/i, /([a-z\d][A-Z].*){4}/];

export interface Surroundings {
  page?: { url: string; title: string };
  context?: object;
}

export function surroundingsOf({ page, context }: Pick<SiteState, "page" | "context">): Surroundings {
  return {
    page: page && {
      url: withoutSecrets(page.url, page.query).slice(0, LONGEST_URL),
      title: sendable(page.title.slice(0, LONGEST_TITLE)),
    },
    context: context ? parsed(context) : undefined,
  };
}

/** No parameter can be told from a secret by its looks, so only those go that the site has `named`. */
function withoutSecrets(address: string, named = ""): string {
  const { origin, pathname, searchParams } = new URL(address);
  const path = pathname
    .split("/")
    .map((segment) => segment.replace(/;.*/, ""))
    .map((segment) => (SECRET_SEGMENT.some((pattern) => pattern.test(segment)) ? "-" : segment));
  const harmless = [...searchParams].filter(([name]) => named.match(/[^\s,]+/g)?.includes(name));
  return origin + path.join("/") + (harmless.length ? `?${new URLSearchParams(harmless)}` : "");
}

function parsed(json: string): object | undefined {
  const context = JSON.parse(json, (_, value) => (typeof value === "string" ? sendable(value) : value));
  if (json.startsWith("{") && new Blob([json]).size <= LARGEST_CONTEXT) return context;
  console.warn(
    `Stellwerk: The context was left out. It must be an object of at most ${LARGEST_CONTEXT} bytes as JSON.`,
  );
}

/** Cutting a text can leave half of an emoji. */
function sendable(text: string): string {
  return text.replaceAll("\0", "").replace(/\p{Surrogate}/gu, "");
}
