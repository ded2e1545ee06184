// The actions of one session that need the staff, above its conversation.

import { useState } from "preact/hooks";
import { Markdown } from "../../chat/Markdown";
import type { ActionView, ShownArgument } from "../../server";
import { api, path, useLoad, useRepeat } from "../api";
import { REFRESH_SECONDS } from "../desk/overview";
import { ENGLISH } from "../english";
import { Button } from "../ui/Button";
import { Badge, Time } from "../ui/blocks";
import { Dialog } from "../ui/Dialog";
import { Form } from "../ui/Form";
import { Text } from "../ui/fields";
import { ICONS } from "../ui/Icon";
import { isOpen, STATUSES } from "./action";
import "./actions.css";

interface Props {
  /** Those that need the staff now. */
  actions: ActionView[];
  changed(): unknown;
}

/** A settled card stays until it is closed. Otherwise a colleague's decision would put the next one under the pointer. */
export function ActionCards({ actions, changed }: Props) {
  const [shown] = useState(() => new Map<string, ActionView>());
  const [, redraw] = useState({});
  for (const action of actions) shown.set(action.id, action);
  if (!shown.size) return null;
  return (
    <div class="action-cards">
      {[...shown.values()].map((action) => (
        <ActionCard
          key={action.id}
          action={action}
          isSettled={!actions.includes(action)}
          changed={changed}
          close={() => shown.delete(action.id) && redraw({})}
        />
      ))}
    </div>
  );
}

interface CardProps {
  /** As it was when it last needed the staff. */
  action: ActionView;
  isSettled: boolean;
  changed(): unknown;
  close(): void;
}

function ActionCard({ action, isSettled, changed, close }: CardProps) {
  const { id, source, tool, status, cause, result, question, confirmed_at, expires_at } = action;
  const url = path`/api/actions/${id}`;
  const since = useLoad<ActionView>(isSettled ? url : "");
  useRepeat(since.reload, isSettled && isOpen((since.data ?? action).status) ? REFRESH_SECONDS : undefined);
  const [declining, setDeclining] = useState(false);
  const decide = (step: string, body = {}) => api.post(`${url}/${step}`, body).finally(changed);
  const isUnknown = status === "unknown";
  return (
    <section class={`action-card ${isSettled ? "" : status}`} aria-label={`Action ${tool}`}>
      <h3>
        <code>{tool}</code> <span class="muted small">of {source}</span>
      </h3>
      <Button kind="quiet" icon={ICONS.close} label="Close" disabled={!isSettled} onClick={close} />
      <dl>
        <dt>The call</dt>
        <dd>
          <Arguments all={action.shown_arguments} />
        </dd>
        <dt>{isUnknown ? "What happened" : "Why it waits"}</dt>
        <dd class="action-cause">{cause}</dd>
        {result && (
          <>
            <dt>Its late answer</dt>
            <dd class="action-cause">{result}</dd>
          </>
        )}
        <dt>Confirmed</dt>
        <dd>
          {question && confirmed_at ? <Markdown text={question} words={ENGLISH.words} /> : "The contact was not asked."}
        </dd>
      </dl>
      <div class="action-end">
        <span role="status">
          {isSettled && since.data && outcome(since.data)}
          {!isSettled && isUnknown && `Look it up in ${source}.`}
          {!isSettled && expires_at && (
            <>
              It expires <Time seconds={expires_at} />.
            </>
          )}
        </span>
        {isUnknown ? (
          <Button key="check" disabled={isSettled} onClick={() => decide("check")}>
            Mark as checked
          </Button>
        ) : (
          <div class="row">
            <Button disabled={isSettled} onClick={() => setDeclining(true)}>
              Decline
            </Button>
            <Button kind="primary" disabled={isSettled} onClick={() => decide("approve")}>
              Approve
            </Button>
          </div>
        )}
      </div>
      {declining && (
        <Decline tool={tool} decline={(reason) => decide("decline", { reason })} close={() => setDeclining(false)} />
      )}
    </section>
  );
}

function Arguments({ all }: { all: ShownArgument[] }) {
  if (!all.length) return <>It has no arguments.</>;
  return (
    <ul class="action-arguments">
      {all.map(({ name, json, pinned }) => (
        <li>
          <code>{spelledOut(`${name}: ${json}`)}</code>{" "}
          {pinned !== "no" && <Badge tone="accent">{pinned === "wholly" ? "Pinned" : "Partly pinned"}</Badge>}
        </li>
      ))}
    </ul>
  );
}

/** A character that is invisible, or turns the text around, could make one account number look like another. */
function spelledOut(text: string): string {
  return text.replace(/\p{Cf}/gu, (hidden) => `\\u{${hidden.codePointAt(0)?.toString(16)}}`);
}

function outcome({ status, cause, decided_by, checked_by }: ActionView): string {
  if (checked_by) return `${checked_by} has checked it.`;
  const decision = decided_by && `${decided_by} has ${status === "declined" ? "declined" : "approved"} it.`;
  if (status === "declined") return [decision, cause].join(" ");
  return [decision, `Status: ${STATUSES[status]}${status === "running" ? "" : "."}`, !isOpen(status) && cause]
    .filter(Boolean)
    .join(" ");
}

function Decline({ tool, decline, close }: { tool: string; decline(why?: string): Promise<unknown>; close(): void }) {
  const [reason, setReason] = useState("");
  return (
    <Dialog title={`Decline ${tool}?`} onClose={close}>
      <Form
        submit="Decline"
        danger
        onSubmit={() => decline(reason.trim() || undefined).then(close)}
        beside={<Button onClick={close}>Cancel</Button>}
      >
        <Text
          label="Reason"
          hint="Optional. The agent gets it, and may pass it on to the contact."
          rows={3}
          maxLength={2000}
          value={reason}
          onChange={setReason}
        />
      </Form>
    </Dialog>
  );
}
