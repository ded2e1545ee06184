import type { ListedTool, Put } from "../../server";

/** One with a URL. Those that run a command are edited in the settings file. */
export type Server = Put<"/api/mcp-servers/{name}">;

export type Tool = ListedTool;
