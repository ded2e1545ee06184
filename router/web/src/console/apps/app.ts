import type { McpUiResourceMeta } from "@modelcontextprotocol/ext-apps";
import type * as server from "../../server";

export const WORKSPACE = "workspace_open";

export type Mode = "inline" | "fullscreen" | "pip";
export type Decision = "once" | "always" | "decline";

/** The server passes on what MCP defines without describing it. */
export type Drawing = server.Drawing & {
  tool: { parameters: { type: "object" } };
  result: { content: never[] };
  ui: McpUiResourceMeta;
};

/** What an app is waiting for the person to allow. */
export type Wish = { question: server.Question } | { link: string } | { files: string[] };
