import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { isFinal } from "../../chat/transport";

interface Toast {
  text: string;
  tone: "good" | "bad";
}

let show: (toast: Toast) => void = () => {};

/** A short note at the edge of the screen. An error or a long note stays longer. */
export function toast(text: string, tone: Toast["tone"] = "good"): void {
  show({ text, tone });
}

export function tellLeftUnsent(problem: unknown): void {
  const cause = isFinal(problem) ? problem.message : "The server could not be reached.";
  toast(`A message in the conversation that you left was not sent, and is back in its input box. ${cause}`, "bad");
}

export function Toasts() {
  const [current, setCurrent] = useState<Toast>();
  const note = useRef<HTMLParagraphElement>(null);
  show = setCurrent;
  // Not after the next paint, since the last note's timer could take this one away before that.
  useLayoutEffect(() => {
    if (!current) return;
    note.current?.togglePopover(true);
    const stays = current.tone === "bad" || current.text.length > 100;
    const timer = setTimeout(() => setCurrent(undefined), stays ? 12_000 : 3500);
    return () => clearTimeout(timer);
  }, [current]);
  return (
    <div class="toasts" role="status">
      {current && (
        // As a popover it stands above an open dialog.
        <p class={`toast ${current.tone}`} popover="manual" ref={note}>
          {current.text}
        </p>
      )}
    </div>
  );
}
