import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { explain } from "../api";
import { Icon } from "./Icon";
import { toast } from "./toast";

interface Props {
  kind?: "primary" | "danger" | "quiet";
  icon?: string;
  /** Its name for screen readers, where the text is missing or not enough. */
  label?: string;
  disabled?: boolean;
  /** While its promise runs the button is busy, and a failure is shown. */
  onClick(): unknown;
  children?: ComponentChildren;
}

export function Button({ kind, icon, label, disabled, onClick, children }: Props) {
  const [busy, setBusy] = useState(false);
  async function click() {
    if (busy || disabled) return;
    setBusy(true);
    try {
      await onClick();
    } catch (error) {
      toast(explain(error), "bad");
    }
    setBusy(false);
  }
  // Unlike `disabled`, aria-disabled keeps the keyboard's focus where it is.
  return (
    <button
      type="button"
      class={`button ${kind ?? ""} ${children ? "" : "square"}`}
      title={children ? undefined : label}
      aria-label={label}
      aria-disabled={disabled}
      aria-busy={busy}
      onClick={click}
    >
      {icon && <Icon path={icon} />}
      {children}
    </button>
  );
}
