import { createContext } from "preact";
import { useContext } from "preact/hooks";

export type Role = "owner" | "editor" | "staff";
export type Right = "member" | "read" | "desk" | "chat" | "edit" | "publish" | "own";

export interface Me {
  id: string;
  name: string;
  email: string;
  role: Role;
  rights: Right[];
  public_url: string | null;
  /** Reads it from the server again. */
  reload(): Promise<void>;
}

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
