// The shape of engine/skills/library.py.

export const ICON = "M12 4l10 5-10 5L2 9zM6 11.5V16c3 3 9 3 12 0v-4.5";

export interface Skill {
  name: string;
  scope: "private" | "organisation" | "platform";
  description: string;
  instructions: string;
  files: string[];
  left_out: string[];
  updated_at: number;
}

export interface Skills {
  skills: Skill[];
  problems?: Record<string, string>;
}
