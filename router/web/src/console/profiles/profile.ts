import type { Get, Trial } from "../../server";
import { api, path, useLoad } from "../api";

export type Profile = Get<"/api/profiles/{name}">;

export const REHEARSAL = "rehearsal";

export function test(name: string, root = "/api/profiles"): Promise<Trial> {
  return api.post<Trial>(root + path`/${name}/test`);
}

/** Nothing but its model's name tells that a profile is for search by meaning. */
export function embeds({ model }: Profile): boolean {
  return /embed/i.test(model);
}

export const NO_MODEL_OPTION: [string, string] = [REHEARSAL, "rehearsal (no model)"];

/** The organisation's profiles, for a `Select`. */
export function useModelOptions(): [string, string][] {
  const profiles = useLoad("/api/profiles").data?.profiles ?? [];
  return profiles.map(({ name, model }) => [name, `${name} (${model})`]);
}

/** The same, and last the built-in rehearsal. */
export function useProfileOptions(): [string, string][] {
  return [...useModelOptions(), NO_MODEL_OPTION];
}
