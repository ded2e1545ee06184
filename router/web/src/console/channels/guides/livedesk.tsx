import type { Guide } from "../../plugin";
import { ICONS } from "../../ui/Icon";

export default {
  kind: "livedesk",
  title: "LiveDesk",
  summary: "Answers in EngageLab's help desk.",
  order: 60,
  icon: ICONS.headset,
  needsPublicUrl: true,
  fields: ["api_key", "api_secret"],
  steps: () => [
    "In LiveDesk, create an API key, and paste it below with its secret.",
    "Save. You are shown a webhook URL, once.",
    "In LiveDesk, add a webhook with that URL, for message and conversation events.",
  ],
} satisfies Guide;
