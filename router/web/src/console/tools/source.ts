// The shapes of router/api/admin/my_tools.py and my_servers.py, and the two halves of a sign-in to a server.

import { api, path, saveResource } from "../api";
import type { Server } from "../servers/server";

export interface Choices {
  enabled: boolean;
  trust_marks: boolean;
  ask_always: boolean;
  allowed: string[];
}

export interface Source {
  name: string;
  kind: "built_in" | "personal" | "organisation";
  choices: Choices;
  updated_at: number;
}

export interface OwnServer extends Server {
  url: string;
  oauth: boolean;
  secrets: string[];
  signed_in?: boolean;
}

export function saveChoices(seen: Source, choices: Choices): Promise<unknown> {
  return saveResource(path`/api/me/tool-choices/${seen.name}`, choices, seen);
}

const SIGNING_IN = "stellwerk:signing-in-to";

export const signInPath = (name: string) => path`/api/me/mcp-servers/${name}/sign-in`;

export async function beginSignIn(name: string): Promise<void> {
  const { url } = await api.post<{ url: string }>(signInPath(name));
  sessionStorage.setItem(SIGNING_IN, name);
  location.assign(url);
}

/** Gives the server's name. */
export async function finishSignIn(url: string): Promise<string> {
  const name = sessionStorage.getItem(SIGNING_IN);
  if (!name) throw new Error("This sign-in was not begun in this tab. Begin it again.");
  sessionStorage.removeItem(SIGNING_IN);
  await api.put(signInPath(name), { url });
  return name;
}
