import { api, path, type Seen, useLoad } from "../api";
import type { Values } from "../schema";

export interface Profile extends Values, Seen {
  name: string;
  base_url: string;
  model: string;
  context_window: number;
  secrets: string[];
}

export interface Trial {
  ok: boolean;
  detail: string;
  seconds: number;
}

export const REHEARSAL = "rehearsal";

export function test(name: string, root = "/api/profiles"): Promise<Trial> {
  return api.post<Trial>(root + path`/${name}/test`);
}

/** For a `Select`. The last one is the built-in rehearsal. */
export function useProfileOptions(): [string, string][] {
  const profiles = useLoad<{ profiles: Profile[] }>("/api/profiles").data?.profiles ?? [];
  const own = profiles.map(({ name, model }): [string, string] => [name, `${name} (${model})`]);
  return [...own, [REHEARSAL, "rehearsal (no model)"]];
}
