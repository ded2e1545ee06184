import type { Section } from "../../plugin";

export default {
  title: "Checks",
  order: 92,
  fields: ["require_checks"],
  effect: "publish",
  summary: (draft) => (draft.require_checks ? "Must pass before a publish" : "Not required"),
} satisfies Section;
