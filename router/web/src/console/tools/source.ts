// The shapes of router/api/admin/my_tools.py and my_servers.py, and the two halves of a sign-in to a server.

import type { Get, OutChoices, SignIn, ToolSource } from "../../server";
import { api, path, saveResource } from "../api";

export type Choices = OutChoices;

export type Source = ToolSource;

export type OwnServer = Get<"/api/me/mcp-servers/{name}">;

export function saveChoices(seen: Source, choices: Choices): Promise<unknown> {
  return saveResource(path`/api/me/tool-choices/${seen.name}`, choices, seen);
}

const SIGNING_IN = "stellwerk:signing-in-to";

export const signInPath = (name: string) => path`/api/me/mcp-servers/${name}/sign-in`;

export async function beginSignIn(name: string): Promise<void> {
  const { url } = await api.post<SignIn>(signInPath(name));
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
