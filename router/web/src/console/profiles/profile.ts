import type { Get, Trial } from "../../server";
import { api, path, useLoad } from "../api";
import type { Values } from "../schema";

export type Profile = Get<"/api/profiles/{name}">;

export const REHEARSAL = "rehearsal";

export function test(name: string, root = "/api/profiles"): Promise<Trial> {
  return api.post<Trial>(root + path`/${name}/test`);
}

/** Nothing but its model's name tells that a profile is for search by meaning. */
export function embeds({ model }: Profile): boolean {
  return /embed/i.test(model);
}

const PRICES = ["input_price", "output_price", "cache_read_price", "cache_write_price", "long_prompts"] as const;

/** Prices that were not touched do not follow a profile to another model, whose own the server may know. */
export function withoutOldPrices(values: Values, before?: Profile): Values {
  const isTouched = PRICES.some((name) => values[name] !== before?.[name]);
  if (!before || isTouched || (values.model === before.model && values.base_url === before.base_url)) return values;
  return { ...values, ...Object.fromEntries(PRICES.map((name) => [name, null])) };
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
