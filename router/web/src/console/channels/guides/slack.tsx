import manifest from "../../../../../../config/slack-manifest.yaml" with { type: "text" };
import type { Guide } from "../../plugin";
import { Copy } from "../../ui/Copy";

const NEW_APP = `https://api.slack.com/apps?new_app=1&manifest_yaml=${encodeURIComponent(manifest.replace(/^\s*#.*\n/gm, ""))}`;

export default {
  kind: "slack",
  title: "Slack",
  summary: "An app for direct messages and threads.",
  order: 40,
  icon: "M10 4L8 20M16 4l-2 16M5 9h15M4 15h15",
  fields: ["bot_token", "app_token", "signing_secret"],
  hints: { app_token: "For Socket Mode, which needs no public URL. It begins with `xapp-`." },
  steps: () => [
    <>
      <a href={NEW_APP} target="_blank" rel="noreferrer">
        Create the Slack app
      </a>
      . The link fills in its scopes and events.
    </>,
    "Under Install App, install it to your workspace and copy the Bot User OAuth Token.",
    <>
      Under Basic Information, generate an app-level token with the scope <code>connections:write</code>. To use the
      Events API instead of Socket Mode, give the signing secret; the request URL is shown after saving.
    </>,
  ],
  Use: ({ channel, hook }) =>
    channel.secrets.includes("app_token") ? null : (
      <Copy label="Request URL for Event Subscriptions and Interactivity" value={hook} />
    ),
} satisfies Guide;
