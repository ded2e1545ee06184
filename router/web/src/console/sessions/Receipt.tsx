// What became of a message.

import { useCallback, useEffect, useState } from "preact/hooks";
import type { Message, Receipt, Status } from "../../chat/transport";
import type { WholeReceipt as Answer, Delivery, Get } from "../../server";
import { api, path, useLoad, useRepeat } from "../api";
import { inWords } from "../format";
import { Button } from "../ui/Button";
import { Badge, Loaded, type Tone } from "../ui/blocks";
import type { Session } from "./session";

const STATUSES: Record<Status, string> = {
  running: "Being answered",
  queued: "Waiting for the next turn",
  appended: "Joining the running reply",
  answered: "Answered",
  stopped: "Stopped",
  failed: "Failed",
  refused: "Refused",
  with_staff: "Left to the staff",
};

const DELIVERIES: Record<Delivery["status"], [string, Tone?]> = {
  pending: ["Waiting to be sent"],
  sending: ["Being sent"],
  sent: ["Delivered", "good"],
  unconfirmed: ["Sent, but not confirmed", "warn"],
  failed: ["Not delivered", "bad"],
  cancelled: ["Not sent in full: it was stopped, or the staff took over"],
  unseen: ["Not seen yet"],
  seen: ["Seen", "good"],
};

const UNENDED: Delivery["status"][] = ["pending", "sending", "unseen"];

const REFRESH_SECONDS = 2;

export function ReceiptLine({ url, receipt }: { url: string; receipt: Receipt }) {
  const [open, setOpen] = useState(false);
  const isBad = receipt.status === "failed" || receipt.status === "refused";
  return (
    <details class={`receipt ${isBad ? "bad" : ""}`} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        {STATUSES[receipt.status]}
        {receipt.status === "answered" && ` by ${maker(receipt)}`}
      </summary>
      {open && <Whole url={url} id={receipt.id} />}
    </details>
  );
}

function maker({ version }: Receipt): string {
  return version ? `version ${version}` : "the draft";
}

function Whole({ url, id }: { url: string; id: string }) {
  return (
    <Loaded from={useLoad<Answer>(`${url}/messages/${id}/receipt`, REFRESH_SECONDS)}>
      {({ receipt, merged_with }) => (
        <dl>
          <dt>Status</dt>
          <dd>
            {STATUSES[receipt.status]}
            {receipt.reason && `: ${inWords(receipt.reason).toLowerCase()}`}
          </dd>
          {receipt.reply_id && (
            <>
              <dt>Ran on</dt>
              <dd>{inWords(maker(receipt))}</dd>
              <dt>Merged with</dt>
              <dd>
                {merged_with.length
                  ? merged_with.map(({ text }) => <q class="clipped">{text.slice(0, 200)}</q>)
                  : "No other message"}
              </dd>
              <dt>Delivery</dt>
              <dd>
                {receipt.delivery ? (
                  <DeliveryLine
                    delivery={receipt.delivery}
                    retry={() => api.post(`${url}/messages/${receipt.reply_id}/retry`)}
                  />
                ) : (
                  "The contact reads it from the session"
                )}
              </dd>
            </>
          )}
          <dt>Receipt</dt>
          <dd>
            <code>{id}</code>
          </dd>
        </dl>
      )}
    </Loaded>
  );
}

/** For what goes out. No event tells of a delivery, so it is asked for until it has ended. */
export function OutgoingLine({ session, message }: { session: Session; message: Message }) {
  const [delivery, setDelivery] = useState(message.delivery);
  const own = path`/api/sessions/${session.id}/messages/${message.id}`;
  const isNew = !message.created_at || message.created_at > session.updated_at;
  const read = useCallback(
    () =>
      api.get<Get<"/api/sessions/{id}/messages/{message_id}/delivery">>(`${own}/delivery`).then(
        (answer) => setDelivery(answer.delivery ?? undefined),
        () => {},
      ),
    [own],
  );
  useEffect(() => void (isNew && read()), [isNew, read]);
  useRepeat(read, delivery && UNENDED.includes(delivery.status) ? REFRESH_SECONDS : undefined);
  return delivery ? <DeliveryLine delivery={delivery} retry={() => api.post(`${own}/retry`).then(read)} /> : null;
}

function DeliveryLine({ delivery, retry }: { delivery: Delivery; retry(): unknown }) {
  const [text, tone] = DELIVERIES[delivery.status];
  return (
    <div class="row delivery">
      <Badge tone={tone}>{text}</Badge>
      {delivery.resent && <span>A part was sent again, and may have arrived twice.</span>}
      {delivery.error && <span>{delivery.error}</span>}
      {delivery.status === "failed" && <Button onClick={retry}>Retry</Button>}
    </div>
  );
}
