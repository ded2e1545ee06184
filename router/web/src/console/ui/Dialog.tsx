import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { agreesToLoseEdits, useHolder } from "../route";
import { Button } from "./Button";
import { Form, hasEdits } from "./Form";
import { ICONS } from "./Icon";

interface Props {
  title: string;
  wide?: boolean;
  /** It shows a secret that cannot be shown again. */
  once?: boolean;
  /** Left out, it cannot be dismissed, and hides the page behind it. */
  onClose?(): void;
  children: ComponentChildren;
}

/**
 * Open for as long as it is rendered. Escape, its Close button and Back dismiss it, and ask first if its form has
 * edits or it is shown only `once`. A click beside it does nothing, since that is too easily made by mistake.
 */
export function Dialog({ title, wide, once, onClose, children }: Props) {
  const element = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const dialog = element.current;
    dialog?.showModal();
    return () => dialog?.close();
  }, []);
  useLayoutEffect(() => {
    const first = element.current?.querySelector<HTMLElement>(".dialog-body :is(input, select, textarea, button)");
    first?.focus({ preventScroll: true }); // A long review must open at its warnings, and not at its first field.
  }, [title]);
  const isPrecious = () => once || hasEdits(element.current);
  const question = once ? "Close it? Copy what it shows first, since it is not shown again." : undefined;
  useHolder({
    question,
    wouldLose: (move) => Boolean(onClose) && !move?.isOurs && isPrecious(),
    left: ({ isOurs }) => isOurs || onClose?.(),
  });
  const dismiss = () => onClose && (!isPrecious() || agreesToLoseEdits(question)) && onClose();
  const cancel = (event: Event) => {
    if (event.target !== element.current) return; // A file chooser's, too, bubbles up.
    event.preventDefault();
    dismiss();
  };
  // A second Escape closes it whatever we say.
  const reopen = () => element.current?.isConnected && element.current.showModal();
  return (
    <dialog
      ref={element}
      class={`dialog ${wide ? "wide" : ""} ${onClose ? "" : "covering"}`}
      aria-labelledby={id}
      onCancel={cancel}
      onClose={reopen}
    >
      <div class="dialog-head">
        <h2 id={id}>{title}</h2>
        {onClose && <Button kind="quiet" icon={ICONS.close} label="Close" onClick={dismiss} />}
      </div>
      <div class="dialog-body stack">{children}</div>
    </dialog>
  );
}

interface ConfirmProps {
  /** Such as "Delete". */
  action: string;
  /** Such as "the profile main". */
  subject: string;
  /** The button's text. Left out, it shows a bin. */
  plain?: string;
  onConfirm(): unknown;
  /** What will happen. */
  children: ComponentChildren;
}

/** A button that asks before it does what cannot be undone. */
export function Confirm({ action, subject, plain, onConfirm, children }: ConfirmProps) {
  const [asking, setAsking] = useState(false);
  const close = () => setAsking(false);
  const label = `${action} ${subject}`;
  return (
    <>
      <Button
        kind={plain ? undefined : "quiet"}
        icon={plain ? "" : ICONS.bin}
        label={label}
        onClick={() => setAsking(true)}
      >
        {plain}
      </Button>
      {asking && (
        <Dialog title={`${label}?`} onClose={close}>
          <Form
            submit={action}
            danger
            onSubmit={() => Promise.resolve(onConfirm()).then(close)}
            beside={<Button onClick={close}>Cancel</Button>}
          >
            <p>{children}</p>
          </Form>
        </Dialog>
      )}
    </>
  );
}
