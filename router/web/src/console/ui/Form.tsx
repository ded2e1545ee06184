import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { explain } from "../api";
import { Note } from "./blocks";
import { toast } from "./toast";

const EDITED = "data-edited";

interface Props {
  /** The text of its button. */
  submit: string;
  danger?: boolean;
  /** What it throws is shown above the button, and the form keeps its values. */
  onSubmit(): unknown;
  /** Further buttons. They are disabled while it is being sent, which a Cancel could no longer stop. */
  beside?: ComponentChildren;
  children?: ComponentChildren;
}

export function Form({ submit, danger, onSubmit, beside, children }: Props) {
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState("");
  async function send(event: Event) {
    event.preventDefault();
    if (busy) return;
    const form = event.currentTarget as HTMLElement;
    setBusy(true);
    setError("");
    try {
      await onSubmit();
      form.removeAttribute(EDITED);
    } catch (failure) {
      if (form.isConnected) setError(explain(failure));
      else toast(explain(failure), "bad");
    }
    setBusy(false);
  }
  return (
    <form
      class="stack"
      onSubmit={send}
      onInput={({ currentTarget }) => currentTarget.setAttribute(EDITED, "")}
      onInvalidCapture={unfold}
    >
      {children}
      <div class="form-end">
        {error && <Note tone="bad">{error}</Note>}
        <div class="row end">
          {beside && (
            <fieldset class="beside" disabled={busy}>
              {beside}
            </fieldset>
          )}
          <button type="submit" class={`button ${danger ? "danger" : "primary"}`} aria-busy={busy}>
            {submit}
          </button>
        </div>
      </div>
    </form>
  );
}

/** Whether a form inside has been typed in or changed since it was last sent with success. */
export function hasEdits(around: Element | null): boolean {
  return Boolean(around?.querySelector(`[${EDITED}]`));
}

/** The browser cannot point at a wrong field that is folded away. */
export function unfold({ target }: Event): void {
  (target as Element).closest("details")?.setAttribute("open", "");
}
