// Having failed messages answered again: one session's, or all since a time.

import { useState } from "preact/hooks";
import type { Failure, Get } from "../../server";
import { api, path, useLoad, withQuery } from "../api";
import { count } from "../format";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Form } from "../ui/Form";
import { Field } from "../ui/fields";
import { toast } from "../ui/toast";
import "./failures.css";

const DAY = 86_400;

export const STATES = { queued: "Queued to be answered again", running: "Being answered" };

/** Stands above a session's conversation. */
export function FailureBar({ failure, changed }: { failure: Failure; changed(): unknown }) {
  const { id, state, cause, obstacle } = failure;
  const again = () => api.post(path`/api/sessions/${id}/answer-again`).finally(changed);
  return (
    <section class="failure-bar row apart" aria-label="Failure">
      <span role="status">
        <strong>{state === "queued" || state === "running" ? STATES[state] : "The agent could not answer"}.</strong>{" "}
        {state !== "running" && (obstacle ?? cause)}
      </span>
      {state !== "blocked" && (
        <Button kind="primary" disabled={state === "running"} onClick={again}>
          Answer again
        </Button>
      )}
    </section>
  );
}

export function AllFailures({ changed }: { changed(): unknown }) {
  const [open, setOpen] = useState(false);
  const close = () => setOpen(false);
  return (
    <div class="all-failures">
      <Button onClick={() => setOpen(true)}>Answer all again…</Button>
      {open && (
        <Dialog title="Answer failed messages again" onClose={close}>
          <Choice done={() => Promise.resolve(changed()).then(close)} />
        </Dialog>
      )}
    </div>
  );
}

function Choice({ done }: { done(): unknown }) {
  const [typed, setTyped] = useState(asLocal(Date.now() / 1000 - DAY));
  const since = new Date(typed).toJSON() ?? undefined;
  const within = useLoad<Get<"/api/failures">>(withQuery("/api/failures", { since })).data?.total;
  const all = useLoad("/api/failures").data?.total;
  const answer = async () => {
    const { queued, skipped } = await api.post("/api/failures/answer-again", {
      since,
    });
    toast(`${count(queued, "session")} queued${skipped ? `, ${skipped} skipped` : ""}.`);
    await done();
  };
  const dismiss = async () => {
    const { dismissed } = await api.post("/api/failures/dismiss", { since });
    toast(`${count(dismissed, "session")} taken off the desk.`);
    await done();
  };
  return (
    <Form
      submit="Answer again"
      onSubmit={answer}
      beside={
        <Button kind="quiet" disabled={!since} onClick={dismiss}>
          Take them off the desk
        </Button>
      }
    >
      <Field
        label="Failed since"
        hint={all !== undefined && within !== undefined && `${within} of ${count(all, "session")}.`}
      >
        {(control) => (
          <input
            {...control}
            type="datetime-local"
            required
            value={typed}
            onInput={({ currentTarget }) => setTyped(currentTarget.value)}
          />
        )}
      </Field>
      <p>
        The agent answers them a few at a time, each on the contact's channel. Sessions that the staff have, and closed
        ones, are skipped.
      </p>
    </Form>
  );
}

/** To the minute, as a `datetime-local` input holds it. */
function asLocal(seconds: number): string {
  const offset = new Date(seconds * 1000).getTimezoneOffset() * 60;
  return new Date((seconds - offset) * 1000).toISOString().slice(0, 16);
}
