// Who has a session, and the buttons that change that. Each button keeps its place, whether or not it applies.

import type { Standing } from "../../server";
import { api } from "../api";
import { useMe } from "../me";
import { Button } from "../ui/Button";
import { Confirm } from "../ui/Dialog";
import "./holding.css";

interface Props {
  /** The session's. */
  url: string;
  standing: Standing;
  /** The id of the contact's latest message on the screen. */
  lastMessage?: string;
  /** An answer is on its way. If the session were left first, that answer would claim it again. */
  isSending: boolean;
  changed(): unknown;
}

export function Holding({ url, standing, lastMessage, isSending, changed }: Props) {
  const { with_staff, handoff, has_follow_up, failure, state } = standing;
  const isMine = handoff?.holder_id === useMe().id;
  const colleague = !isMine && handoff?.holder;
  const act = (action: string, body = {}) => api.post(`${url}/${action}`, { state, ...body }).finally(changed);
  // The agent does not answer what came while the staff had the session, so none of that may be unread.
  const leave = (action: string) => act(action, { last_message: lastMessage });
  return (
    <div class="holding">
      <span role="status">{inWords(standing, isMine)}</span>
      <div class="holding-buttons">
        <Button kind="quiet" disabled={!isMine || isSending} onClick={() => act("release")}>
          Release
        </Button>
        <Button disabled={!with_staff || Boolean(colleague) || isSending} onClick={() => leave("handback")}>
          Hand back
        </Button>
        <Button
          kind={isMine ? "primary" : undefined}
          disabled={Boolean(colleague) || isSending || !(with_staff || has_follow_up || failure)}
          onClick={() => leave("resolve")}
        >
          Resolve
        </Button>
        {colleague ? (
          <Confirm
            key={state}
            plain="Take it"
            action="Take"
            subject={`it from ${colleague}`}
            onConfirm={() => act("takeover", { force: true })}
          >
            {colleague} can then no longer answer here.
          </Confirm>
        ) : (
          <Button
            kind={with_staff && !isMine ? "primary" : undefined}
            disabled={isMine}
            onClick={() => act("takeover")}
          >
            {with_staff ? "Claim" : "Take over"}
          </Button>
        )}
      </div>
    </div>
  );
}

function inWords({ with_staff, handoff, failure }: Standing, isMine: boolean): string {
  if (isMine) return "It is yours.";
  if (handoff?.holder) return `${handoff.holder} is answering.`;
  if (with_staff) return handoff?.reason === "platform" ? "The help desk has it." : "Waiting for a person.";
  return failure ? "The agent has the session." : "The agent is answering.";
}
