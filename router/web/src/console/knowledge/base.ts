// The shapes of router/api/admin/knowledge.py.

import type { Get, SourceView } from "../../server";
import { path } from "../api";

export const BOOK = "M12 7c-2-1.6-5-2-8-2v13c3 0 6 .4 8 2 2-1.6 5-2 8-2V5c-3 0-6 .4-8 2zM12 7v13";

export type Base = Get<"/api/knowledge/{name}">;

export type Source = SourceView;

export function urlOf(base: string): string {
  return path`/api/knowledge/${base}`;
}

export function isHybrid(base: Base): boolean {
  return base.local_embeddings || Boolean(base.embedding_profile);
}
