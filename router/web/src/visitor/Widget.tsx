// The chat in the widget's frame. The loader says who the visitor is, so outside a frame it shows nothing.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Conversation } from "../chat/conversation";
import type { SiteState, ToFrame, ToSite } from "../loader/protocol";
import type { Look } from "../server";
import type { Visit } from "./api";
import { focusInput, Messenger } from "./Messenger";

/** The page's frame-ancestors has made sure that the parent is an allowed site. */
const tell = (message: ToSite) => parent.postMessage(message, "*");

export function Widget({ channel, look }: { channel: string; look: Look }) {
  const [site, setSite] = useState<SiteState>();
  const inside = useRef<{ person?: string; conversation?: Conversation; waiting: ToFrame[] }>({ waiting: [] }).current;

  /** The site's commands wait until its visitor's conversation is shown. */
  function obey() {
    if (!inside.conversation) return;
    for (const command of inside.waiting.splice(0)) {
      if ("send" in command) inside.conversation.send(command.send);
      else focusInput();
    }
  }

  useLayoutEffect(() => {
    addEventListener("message", ({ source, data }: MessageEvent<ToFrame>) => {
      if (source !== parent || parent === window || typeof data !== "object" || !data) return;
      if ("state" in data) {
        const person = personOf(data.state);
        if (person !== inside.person) Object.assign(inside, { person, conversation: undefined, waiting: [] });
        document.documentElement.lang = data.state.language;
        setSite(data.state);
      } else if ("send" in data || "focus" in data) {
        inside.waiting.push(data);
        obey();
      }
    });
    addEventListener("keydown", (event) => event.key === "Escape" && !event.isComposing && tell({ name: "close" }));
    tell({ name: "ready" });
  }, []);

  if (!site) return null;
  const visit: Visit = {
    channel,
    language: site.language,
    headers: { Authorization: `Bearer ${site.identity ?? site.visitor}` },
    onUse: () => tell({ name: "used" }),
    onRefusal: ({ code, message }) =>
      code === "identity_refused" && tell({ name: "identity-refused", reason: message }),
  };
  return (
    <Messenger
      key={personOf(site)}
      look={look}
      visit={visit}
      onClose={site.inline ? undefined : () => tell({ name: "close" })}
      seen={site.seen}
      onMessages={(latest, unread) => tell({ name: "messages", latest, unread })}
      onConversation={(conversation) => {
        inside.conversation = conversation;
        obey();
      }}
    />
  );
}

/** The same for a renewed identity, which keeps what is shown and typed. The server checks the signature. */
function personOf({ identity, visitor }: SiteState): string {
  try {
    const claims = identity?.split(".")[1]?.replaceAll("-", "+").replaceAll("_", "/");
    return claims ? `user:${JSON.parse(atob(claims)).sub}` : (identity ?? visitor);
  } catch {
    return identity ?? visitor;
  }
}
