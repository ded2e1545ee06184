import { useEffect, useState } from "preact/hooks";
import type { Question } from "../../server";
import { Button } from "../ui/Button";
import type { Decision } from "./app";

interface Props {
  question: Question;
  /** Such as "The assistant". */
  asker: string;
  decide(decision: Decision): unknown;
}

/** A question can appear under the pointer. A click that was meant for what stood there must not answer it. */
const ARMING_MS = 500;

export function Approval({ question: { server, tool, description, arguments: given }, asker, decide }: Props) {
  const [isArmed, setArmed] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setArmed(true), ARMING_MS);
    return () => clearTimeout(timer);
  }, []);
  return (
    <section class="approval" aria-label="Approval">
      <p role="status">
        {asker} wants to run <code>{tool}</code> on <strong>{server}</strong>.
      </p>
      {description && <p class="muted small approval-about">{description}</p>}
      {Object.keys(given).length > 0 && (
        <dl tabIndex={0}>
          {Object.entries(given).map(([name, value]) => (
            <>
              <dt>{name}</dt>
              <dd>{typeof value === "string" ? value : JSON.stringify(value, null, 2)}</dd>
            </>
          ))}
        </dl>
      )}
      <div class="row end">
        <Button kind="quiet" onClick={() => decide("decline")}>
          Decline
        </Button>
        <Button disabled={!isArmed} onClick={() => decide("always")}>
          Always allow
        </Button>
        <Button kind="primary" disabled={!isArmed} onClick={() => decide("once")}>
          Allow once
        </Button>
      </div>
    </section>
  );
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
