// The shapes of engine/tools/http_apis.py and http_tools.py, and changing an API's tools.

import type { Get, InArgument, InHttpTool } from "../../server";
import { api, path, saveResource } from "../api";
import { numeral, readNumber } from "../numbers";

export const ICON = "M8 7l-5 5 5 5M16 7l5 5-5 5M13.5 5l-3 14";

export interface Accepts {
  type?: string | string[];
}

export type Argument = InArgument;

export type HttpTool = InHttpTool;

export type Tools = Record<string, HttpTool>;

export type HttpApi = Get<"/api/http-apis/{name}">;

/** With one for each placeholder of the path. */
export function argumentsOf(tool: HttpTool): Record<string, Argument> {
  const all = { ...tool.arguments };
  for (const [, name = ""] of tool.path.matchAll(/\{([^{}/]+)\}/g)) {
    const isPlaced = Object.values(all).some(({ place, sent_as }) => place === "path" && sent_as === name);
    if (!isPlaced) all[name] = { ...all[name], place: "path" };
  }
  return all;
}

export function takesText({ type }: Accepts = { type: "string" }): boolean {
  return [type].flat().includes("string");
}

/** What was typed, as JSON text with every digit. Throws if the argument takes only numbers and this is none. */
export function asJson(text: string, accepts?: Accepts): string {
  if (takesText(accepts)) return JSON.stringify(text);
  try {
    JSON.parse(text);
    return text;
  } catch {
    const isNumber = [accepts?.type].flat().some((type) => type === "number" || type === "integer");
    return isNumber ? numeral(text) : JSON.stringify(text);
  }
}

/** What was typed, as a value. What is none, or would be rounded, stays text for the server to judge. */
export function typed(text: string, accepts?: Accepts): unknown {
  try {
    const value = JSON.parse(asJson(text, accepts));
    return typeof value === "number" ? readNumber(text) : value;
  } catch {
    return text;
  }
}

/** Reads the API first, so that a tool which a colleague has just added stays. */
export async function changeTools(name: string, change: (tools: Tools) => Tools): Promise<void> {
  const latest = await api.get<HttpApi>(path`/api/http-apis/${name}`);
  await saveResource(path`/api/http-apis/${name}`, { url: latest.url, tools: change(latest.tools) }, latest);
}
