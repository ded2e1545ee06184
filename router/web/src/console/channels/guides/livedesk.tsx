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
  hints: { webhook_secret: "Part of the webhook's URL. Remove the stored one to get a new URL." },
  steps: () => [
    "In LiveDesk, under Project Settings, API Management, create an API key and its secret.",
    "Save, and paste the URL that you are shown into the Webhook URL of your channel in LiveDesk.",
    "In that channel, turn off automatic assignment and LiveDesk's own AI agent.",
  ],
} satisfies Guide;
