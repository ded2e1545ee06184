import type { Guide } from "../../plugin";

export default {
  kind: "chatwoot",
  title: "Chatwoot",
  summary: "An agent bot for your inboxes.",
  order: 70,
  icon: "M4 13l2.5-7h11l2.5 7v5a1 1 0 0 1-1 1H5a1 1 0 0 1-1-1zM4 13h5l1 2.5h4l1-2.5h5",
  needsPublicUrl: true,
  fields: ["api_url", "account_id", "access_token", "inboxes"],
  steps: () => [
    "In Chatwoot, as an administrator, copy the access token from your profile settings.",
    <>
      Open an inbox's settings. The address bar shows the account's ID after <code>/accounts/</code>, and the inbox's
      after <code>/inboxes/</code>.
    </>,
    "Save. Stellwerk creates the bot and connects it to those inboxes.",
  ],
} satisfies Guide;
