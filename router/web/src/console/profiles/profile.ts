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
  tools: number;
  warning: string | null;
}

export const REHEARSAL = "rehearsal";

export function test(name: string, root = "/api/profiles"): Promise<Trial> {
  return api.post<Trial>(root + path`/${name}/test`);
}

export const NO_MODEL_OPTION: [string, string] = [REHEARSAL, "rehearsal (no model)"];

/** The organisation's profiles, for a `Select`. */
export function useModelOptions(): [string, string][] {
  const profiles = useLoad<{ profiles: Profile[] }>("/api/profiles").data?.profiles ?? [];
  return profiles.map(({ name, model }) => [name, `${name} (${model})`]);
}

/** The same, and last the built-in rehearsal. */
export function useProfileOptions(): [string, string][] {
  return [...useModelOptions(), NO_MODEL_OPTION];
}
