import type { Channel } from "../channels/channel";
import { Copy } from "../ui/Copy";
import { Step } from "./Step";

export function Done({ channel }: { channel: Channel }) {
  const page = `#/agents/${channel.agent}`;
  return (
    <Step
      title="Your agent is live"
      lead="From now on, your edits change the draft. What customers get changes only when you publish again."
    >
      <Copy label="Sharing link" value={`${channel.url}`} link />
      <p class="muted">
        Anyone who has the link can chat, for up to {channel.daily_tokens.toLocaleString("en")} of your tokens a day.
        Under Channels you can lower that, set a password or replace the link.
      </p>
      <div class="row end">
        <a class="button" href={`${page}/channels`}>
          Add more channels
        </a>
        <a class="button primary" href={page}>
          Open the agent
        </a>
      </div>
    </Step>
  );
}
