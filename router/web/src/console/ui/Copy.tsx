import { useRef } from "preact/hooks";
import { Button } from "./Button";
import { ICONS } from "./Icon";
import { toast } from "./toast";

/** A link, key or snippet to be pasted elsewhere. With `link`, it can be opened too. */
export function Copy({ label, value, link }: { label: string; value: string; link?: boolean }) {
  const shown = useRef<HTMLElement>(null);
  async function copy() {
    if (shown.current) getSelection()?.selectAllChildren(shown.current);
    if (navigator.clipboard) await navigator.clipboard.writeText(value);
    else if (!document.execCommand("copy")) return; // Plain HTTP has no clipboard API.
    toast("Copied.");
  }
  return (
    <figure class="copy" aria-label={label}>
      <figcaption>{label}</figcaption>
      <div>
        <code ref={shown}>{value}</code>
        {link && (
          <Button
            kind="quiet"
            icon={ICONS.open}
            label={`Open: ${label}`}
            onClick={() => open(value, "_blank", "noopener")}
          />
        )}
        <Button kind="quiet" icon={ICONS.copy} label={`Copy: ${label}`} onClick={copy} />
      </div>
    </figure>
  );
}
