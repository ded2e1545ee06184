// Where the open chat covers the page, it has an entry of its own in the history, so that Back closes it.

/** As in loader.css. */
export const coversPage = () => matchMedia("(max-width: 480px), (max-height: 480px)").matches;

export const isChatEntry = () => history.state?.stellwerk === true;

/** `onMove` is told whether the visitor has come to the chat's entry or left it. */
export function chatEntry(onMove: (isOpen: boolean) => void) {
  let isThere = isChatEntry();
  let isLeaving = false;
  let isWanted = false;

  function enter(): void {
    isWanted = true;
    if (isLeaving || isChatEntry() || !coversPage()) return;
    // Turbo draws the page anew, and empties its forms, on any return to an entry that has its mark.
    const { turbo, ...others } = history.state ?? {};
    if (turbo) history.replaceState({ ...others, hiddenMark: turbo }, "");
    history.pushState({ ...others, turbo, stellwerk: true }, "");
    isThere = true;
  }

  /** Going back would cancel a navigation that the site starts, so when the site closes the chat, the entry stays. */
  function leave(bySite: boolean): void {
    isWanted = false;
    if (isLeaving) return;
    isLeaving = isChatEntry() && !bySite;
    if (isLeaving) history.back();
    else isThere = false;
    if (isChatEntry() && bySite) history.replaceState({ ...history.state, stellwerk: false }, "");
  }

  function moved(): void {
    const [wasThere, wasLeaving] = [isThere, isLeaving];
    isThere = isChatEntry();
    isLeaving = false;
    const { hiddenMark, ...others } = history.state ?? {};
    if (hiddenMark) history.replaceState({ ...others, turbo: hiddenMark }, "");
    if (wasLeaving && isWanted) enter();
    else if (wasThere || isThere) onMove(isThere);
  }

  addEventListener("popstate", moved);
  return { enter, leave };
}
