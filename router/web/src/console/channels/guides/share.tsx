import type { Guide } from "../../plugin";
import { Copy } from "../../ui/Copy";
import { Confirm } from "../../ui/Dialog";
import { CHAT_HINTS, type Channel, useChange } from "../channel";

export default {
  kind: "share",
  title: "Sharing page",
  summary: "A link that opens a chat.",
  order: 10,
  icon: "M10 14a4 4 0 0 0 5.7 0l3.1-3.1a4 4 0 0 0-5.7-5.7l-1.1 1.1M14 10a4 4 0 0 0-5.7 0l-3.1 3.1a4 4 0 0 0 5.7 5.7l1.1-1.1",
  fields: ["title", "greeting", "password", "expires_at", "message_limit"],
  hidden: ["link_secret", "previews"],
  hints: {
    ...CHAT_HINTS,
    password: "Optional. Visitors must enter it first.",
    expires_at: "Optional. When the link stops working, in your time.",
  },
  isLocal: true,
  Use,
} satisfies Guide;

function Use({ channel, reload }: { channel: Channel; reload?(): void }) {
  const change = useChange(channel);
  return (
    <div class="copy-row">
      <Copy label="Sharing link" value={`${channel.url}`} link />
      {reload && (
        <Confirm
          plain="Replace the link"
          action="Replace"
          subject={`the link of ${channel.name}`}
          onConfirm={() => change({ link_secret: null }).then(reload)}
        >
          The old link stops working at once, and you get a new one.
        </Confirm>
      )}
    </div>
  );
}
