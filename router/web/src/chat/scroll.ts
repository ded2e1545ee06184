import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** Stays at the end as the content grows, unless the reader has scrolled up. */
export function useScroll(lastSent: string, conversation: unknown) {
  const outer = useRef<HTMLElement>(null);
  const inner = useRef<HTMLDivElement>(null);
  const place = useRef({ following: true, top: 0 }).current;
  const [isAway, setAway] = useState(false);

  function toEnd() {
    place.following = true;
    setAway(false);
    outer.current?.scrollTo(0, outer.current.scrollHeight);
  }

  function note() {
    if (!outer.current) return;
    const { scrollTop, scrollHeight, clientHeight } = outer.current;
    if (scrollHeight - scrollTop - clientHeight < 24) place.following = true;
    else if (scrollTop < place.top) place.following = false;
    place.top = scrollTop;
    setAway(!place.following);
  }

  /** Keeps the reader's place while messages are added above it. */
  async function keep(loading: Promise<void>) {
    const box = outer.current;
    if (!box) return;
    const fromEnd = box.scrollHeight - box.scrollTop;
    await loading;
    requestAnimationFrame(() => box.scrollTo(0, box.scrollHeight - fromEnd));
  }

  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => place.following && toEnd());
    for (const element of [outer.current, inner.current]) if (element) observer.observe(element);
    toEnd();
    return () => observer.disconnect();
  }, [conversation]);
  useLayoutEffect(() => void (lastSent && toEnd()), [lastSent]);

  return { outer, inner, isAway, toEnd, note, keep };
}
