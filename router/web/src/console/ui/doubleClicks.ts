// The first click of a double click may put another control under the pointer. The second was not meant for that one.

const CONTROLS = "button, a, summary";

/** Drops each further click of a double click that lands on another control than the first, or on other words. */
export function guardDoubleClicks(): void {
  let first: { control: Element | null; text?: string | null } | undefined;
  const guard = (event: MouseEvent) => {
    if (!event.detail || !(event.target instanceof Element)) return; // A key, or a script.
    const control = event.target.closest(CONTROLS);
    if (event.detail === 1) {
      first = { control, text: control?.textContent };
    } else if (control && (control !== first?.control || control.textContent !== first.text)) {
      event.preventDefault();
      event.stopPropagation();
    }
  };
  addEventListener("click", guard, { capture: true });
}
