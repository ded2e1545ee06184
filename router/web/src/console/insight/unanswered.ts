import type { ComponentType } from "preact";
import type { Right } from "../me";

/** The shape in engine/insight/unanswered.py. */
export interface Unanswered {
  id: number;
  kind: "empty_search" | "thumbs_down" | "handoff";
  agent: string;
  channel: string;
  version: number | null;
  session_id: string;
  message_id: string;
  reply_id: string | null;
  question: string;
  reply: string | null;
  query: string | null;
  created_at: number;
}

/** A file of `actions/`: a button beside each entry. `done` takes the entry off the list. */
export interface Action {
  order: number;
  right: Right;
  View: ComponentType<{ entry: Unanswered; done(): Promise<void> }>;
}
