// The shapes of router/api/admin/knowledge.py.

import { path } from "../api";
import type { Values } from "../schema";

export const BOOK = "M12 7c-2-1.6-5-2-8-2v13c3 0 6 .4 8 2 2-1.6 5-2 8-2V5c-3 0-6 .4-8 2zM12 7v13";

export interface Base extends Values {
  name: string;
  description: string;
  embedding_profile: string | null;
  local_embeddings: boolean;
  documents: number;
  passages: number;
  without_vectors: number;
  embedding_problem: string | null;
  updated_at: number;
}

export interface Document {
  id: number;
  name: string;
  source: string;
  title: string;
  link: string | null;
  passages: number;
  note: string | null;
  updated_at: number;
}

export interface Hit {
  document: string;
  text: string;
  title: string;
  heading: string;
  link: string | null;
  found_by: string[];
}

export interface Source {
  name: string;
  settings: Values & { url: string };
  state: "waiting" | "running" | "ready" | "failed";
  pages: number;
  fetched: number;
  refreshed_at: number | null;
  error: string | null;
  problems: string[];
  updated_at: number;
}

export function urlOf(base: string): string {
  return path`/api/knowledge/${base}`;
}

export function isHybrid(base: Base): boolean {
  return base.local_embeddings || Boolean(base.embedding_profile);
}
