// The shapes of router/api/admin/chat_apps.py.

import type { McpUiResourceMeta } from "@modelcontextprotocol/ext-apps/app-bridge";

export type Mode = "inline" | "fullscreen" | "pip";
export type Decision = "once" | "always" | "decline";

export interface View {
  id: string;
  server: string;
  tool: string;
  reply_id: string | null;
  call_id: string | null;
}

export interface Drawing {
  tool: { name: string; description: string; parameters: { type: "object" } };
  arguments: Record<string, unknown>;
  result: { content: never[] };
  html: string;
  ui: McpUiResourceMeta;
  sandbox: string;
}

export interface Question {
  server: string;
  tool: string;
  description: string;
  arguments: Record<string, unknown>;
}

/** What an app is waiting for the person to allow. */
export type Wish = { question: Question } | { link: string };
