import type { Seen } from "../api";

export interface Server extends Seen {
  name: string;
  url?: string;
  /** It is declared in the settings file. */
  command?: boolean;
  secrets?: string[];
}

export interface Tool {
  name: string;
  description: string;
  claims_read_only: boolean;
}
