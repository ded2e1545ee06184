import { count } from "../../format";
import type { Section } from "../../plugin";

export default {
  title: "Retention",
  order: 95,
  fields: ["retention_days"],
  effect: "publish",
  summary: ({ retention_days: days }) => (days ? `Deleted after ${count(days, "idle day")}` : "Sessions are kept"),
} satisfies Section;
