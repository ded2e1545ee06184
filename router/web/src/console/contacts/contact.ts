// The shapes of engine/contacts/.

import type { Contact, Identity, ListedContact, ListedKeyEvent, OutDefinition, Stored } from "../../server";
import { channelTitle, visitorTitle } from "../sessions/session";

export type Value = Stored["value"];

export type Definition = OutDefinition;

export type Listed = ListedContact;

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

export function whoseEvent({ contact_name, reach_at, user_id }: ListedKeyEvent): string {
  return contact_name ?? reach_at ?? (user_id ? (visitorTitle(user_id) ?? user_id) : "Unknown person");
}

/** A search may give a person again on a later page, and under another session's id. */
export function eachOnce(contacts: Listed[]): Listed[] {
  return [...new Map(contacts.map((each) => [JSON.stringify(each.identities[0] ?? each.id), each])).values()];
}

export function whereabouts({ identities }: Listed): string {
  return identities.map((each) => `${channelTitle(each.channel)}: ${userTitle(each)}`).join(" · ");
}
