import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type * as server from "../server";
import type { Account } from "../server";

export type Role = Account["role"];
export type Right = server.Me["rights"][number];

export type Me = server.Me & { reload(): Promise<void> };

export const ROLES: Record<Role, string> = {
  staff: "Reads sessions and answers in them.",
  editor: "Also edits and publishes agents, and sets up models, tools, channels and keys.",
  owner: "Also manages the team, reads the audit log and deletes agents.",
};

export const MeContext = createContext<Me>(undefined as never);

export function useMe(): Me {
  return useContext(MeContext);
}

/** Where platforms and visitors reach this server. */
export function useBaseUrl(): string {
  return useMe().public_url ?? location.origin;
}
