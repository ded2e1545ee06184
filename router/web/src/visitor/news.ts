// Keeping up with what no stream tells of, and knowing whether the visitor can see the chat.

import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import type { Conversation } from "../chat/conversation";
import { unseen } from "../chat/transcript";
import type { VisitorTransport } from "./api";

/** The pause between two looks at the closed sessions grows by a tenth each time. */
const FIRST_PAUSE_MS = 2000;
const LONGEST_PAUSE_MS = 20_000;

export function useNews(conversation: Conversation, transport: VisitorTransport): void {
  const last = conversation.state.messages.at(-1)?.id;
  useEffect(() => {
    let timer: number;
    function lookAfter(pause: number) {
      timer = setTimeout(() => {
        if (!document.hidden) transport.lookElsewhere().catch(() => {});
        lookAfter(Math.min(pause * 1.1, LONGEST_PAUSE_MS));
      }, pause);
    }
    lookAfter(FIRST_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [transport, last]);

  // While this tab was hidden, the visitor may have begun to chat in another, or read the answers there.
  useEffect(() => {
    const catchUp = () => {
      const { messages } = conversation.state;
      if (document.hidden) return;
      if (!messages.length || unseen(messages).length) conversation.reopen();
      else transport.lookElsewhere().catch(() => {});
    };
    document.addEventListener("visibilitychange", catchUp);
    return () => document.removeEventListener("visibilitychange", catchUp);
  }, [conversation, transport]);
}

/** False in a hidden tab, and for a chat inside a page that is scrolled away from it. */
export function useInSight(): boolean {
  const [isOnScreen, setOnScreen] = useState(false);
  const [isHidden, setHidden] = useState(document.hidden);
  useLayoutEffect(() => {
    const observer = new IntersectionObserver((entries) => setOnScreen(entries.at(-1)?.isIntersecting ?? false));
    const note = () => setHidden(document.hidden);
    observer.observe(document.body);
    document.addEventListener("visibilitychange", note);
    return () => {
      observer.disconnect();
      document.removeEventListener("visibilitychange", note);
    };
  }, []);
  return isOnScreen && !isHidden;
}
