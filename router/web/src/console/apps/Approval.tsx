import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Get, Question, SessionView } from "../../server";
import { Reviewed } from "../agent/Diff";
import { path, useLoad } from "../api";
import { channelTitle, contactTitle } from "../sessions/session";
import { Button } from "../ui/Button";
import { Loaded } from "../ui/blocks";
import type { Decision } from "./app";

interface Props {
  question: Question;
  /** Such as "The assistant". */
  asker: string;
  decide(decision: Decision): unknown;
}

/** A question can appear under the pointer. A click that was meant for what stood there must not answer it. */
const ARMING_MS = 500;

export function Approval(props: Props) {
  const { session_id, review } = props.question;
  if (session_id) return <AboutCustomer {...props} sessionId={session_id} />;
  return (
    <Asking {...props} isShown>
      {review && (
        <>
          <p>
            {review.compared_with
              ? `It would publish exactly these changes, compared with the live version ${review.compared_with}:`
              : "It would publish this as version 1:"}
          </p>
          <Reviewed review={review} same="None. The draft is the same as the live version." />
        </>
      )}
    </Asking>
  );
}

function AboutCustomer({ sessionId, ...props }: Props & { sessionId: string }) {
  const url = path`/api/sessions/${sessionId}`;
  const session = useLoad<SessionView>(url);
  const messages = useLoad<Get<"/api/sessions/{id}/messages">>(`${url}/messages?limit=20`).data?.messages;
  const asked = messages?.findLast(({ role }) => role === "user")?.text;
  return (
    <Asking {...props} isShown={Boolean(session.data)}>
      <Loaded from={session}>
        {(it) => (
          <p>
            {it.is_group ? "In the group of " : "Customer: "}
            <a href={`#/sessions/${it.id}`}>
              <bdi>{contactTitle(it)}</bdi>
            </a>
            {it.user_name && it.user_id && ` (${it.user_id})`} · {it.agent} · {channelTitle(it.channel)}
          </p>
        )}
      </Loaded>
      {asked && <p class="muted small approval-about">Last wrote: {asked}</p>}
    </Asking>
  );
}

/** Nothing can be allowed until `isShown` says that the children tell what it is about. */
function Asking({ question, asker, decide, isShown, children }: Props & AskingProps) {
  const { server, tool, description, arguments: given } = question;
  const [isArmed, setArmed] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setArmed(isShown), ARMING_MS);
    return () => clearTimeout(timer);
  }, [isShown]);
  return (
    <section class="approval" aria-label="Approval">
      <p role="status">
        {asker} wants to run <code>{tool}</code> on <strong>{server}</strong>.
      </p>
      {description && <p class="muted small approval-about">{description}</p>}
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it */}
      <div class="approval-details" tabIndex={0}>
        {children}
        {Object.keys(given).length > 0 && (
          <dl class="approval-arguments">
            {Object.entries(given).map(([name, value]) => (
              <>
                <dt>{name}</dt>
                <dd>{typeof value === "string" ? value : JSON.stringify(value, null, 2)}</dd>
              </>
            ))}
          </dl>
        )}
      </div>
      <div class="row end">
        <Button kind="quiet" onClick={() => decide("decline")}>
          Decline
        </Button>
        {!question.always_asked && (
          <Button disabled={!isArmed} onClick={() => decide("always")}>
            Always allow
          </Button>
        )}
        <Button kind="primary" disabled={!isArmed} onClick={() => decide("once")}>
          Allow once
        </Button>
      </div>
    </section>
  );
}

interface AskingProps {
  isShown: boolean;
  children: ComponentChildren;
}

/** A link can carry data past the app's policy, so the person sees it first. */
export function LinkApproval({ link, decide }: { link: string; decide(decision: Decision): void }) {
  return (
    <section class="approval" aria-label="Approval">
      <p role="status">
        This app wants to open <code>{link}</code>
      </p>
      <div class="row end">
        <Button kind="quiet" onClick={() => decide("decline")}>
          Decline
        </Button>
        <a class="button primary" href={link} target="_blank" rel="noreferrer" onClick={() => decide("once")}>
          Open in a new tab
        </a>
      </div>
    </section>
  );
}

export function FileApproval({ names, decide }: { names: string[]; decide(decision: Decision): void }) {
  return (
    <section class="approval" aria-label="Approval">
      <p role="status">
        This app wants to save <code>{names.join(", ")}</code> on your device.
      </p>
      <div class="row end">
        <Button kind="quiet" onClick={() => decide("decline")}>
          Decline
        </Button>
        <Button kind="primary" onClick={() => decide("once")}>
          Save
        </Button>
      </div>
    </section>
  );
}
