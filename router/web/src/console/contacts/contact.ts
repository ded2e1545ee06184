// The shapes of engine/contacts/.

import { channelTitle, visitorTitle } from "../sessions/session";

export type Value = string | number | boolean;

export interface Definition {
  type: "text" | "number" | "boolean" | "date";
  description: string;
  choices: string[];
  default: Value | null;
  access: "none" | "read" | "write";
}

interface Identity {
  agent: string;
  channel: string;
  user_id: string;
  verified: boolean;
}

export interface KeyEvent {
  id: string;
  contact_id: string;
  contact_name: string | null;
  agent: string;
  opened_in: string | null;
  type: string;
  summary: string;
  priority: "low" | "normal" | "high" | "urgent";
  status: "open" | "pending" | "resolved";
  reason: string | null;
  reach_at: string | null;
  verified: boolean;
  created_at: number;
  updated_at: number;
}

export interface Listed {
  id: string;
  name: string | null;
  created_at: number;
  identities: Identity[];
}

export interface Contact extends Listed {
  attributes: Record<
    string,
    { value: Value; source: "api" | "staff" | "desk" | "identity" | "agent"; verified: boolean }
  >;
  key_events: KeyEvent[];
  sessions: { id: string; agent: string; channel: string; with_staff: boolean; updated_at: number }[];
}

export interface ContactProps {
  contact: Contact;
  reload(): Promise<unknown>;
}

export const PERSON = "M16 8a4 4 0 1 1-8 0 4 4 0 0 1 8 0zM4.5 20a7.5 6 0 0 1 15 0";

export function userTitle({ user_id, verified }: Identity): string {
  return (!verified && visitorTitle(user_id)) || user_id;
}

export function nameOf({ name, identities }: Listed): string {
  const best = identities.find(({ verified }) => verified) ?? identities[0];
  return name ?? (best ? userTitle(best) : "Unknown person");
}

export function whereabouts({ identities }: Listed): string {
  return identities.map((each) => `${channelTitle(each.channel)}: ${userTitle(each)}`).join(" · ");
}
