import type { Guide } from "../../plugin";
import { ICONS } from "../../ui/Icon";

export default {
  kind: "livechat",
  title: "LiveChat",
  summary: "A bot that takes chats before your team.",
  order: 50,
  icon: ICONS.chat,
  needsPublicUrl: true,
  fields: ["client_id", "organization_id", "account_id", "access_token", "bot_name", "transfer_group"],
  steps: () => [
    "In LiveChat's Developer Console, create an app, install it on your account, and copy its client ID.",
    "There too, make a personal access token with the scopes named below. Copy it with its account ID.",
    "Choose a group for the people who take over from the bot, and enter its ID as the transfer group.",
    "Save. Stellwerk creates the bot and its webhooks for you.",
  ],
} satisfies Guide;
