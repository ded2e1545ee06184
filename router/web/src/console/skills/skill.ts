// The shape of engine/skills/library.py.

import type { SharedSkills, SkillList } from "../../server";

export const ICON = "M12 4l10 5-10 5L2 9zM6 11.5V16c3 3 9 3 12 0v-4.5";

export type Skills = SkillList & Partial<SharedSkills>;
