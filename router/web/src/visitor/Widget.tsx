// The chat in the widget's frame. The loader says who the visitor is, so outside a frame it shows nothing.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Conversation } from "../chat/conversation";
import { fallBackOn } from "../chat/storage";
import { dropUnsent, keepUnsentFor } from "../chat/unsent";
import type { Wording } from "../chat/words";
import { type SiteState, type ToFrame, type ToSite, userOf } from "../loader/protocol";
import type { Look } from "../server";
import type { Visit } from "./api";
import { focusInput, Messenger } from "./Messenger";
import { surroundingsOf } from "./surroundings";
import { adopt } from "./wording";

/** The page's frame-ancestors has made sure that the parent is an allowed site. */
const tell = (message: ToSite) => parent.postMessage(message, "*");

/** What belongs to the person who is shown. */
interface Inside {
  site?: SiteState;
  /** The same object for as long as the language stays, so that no message is drawn anew. */
  wording?: Wording;
  conversation?: Conversation;
  /** The site's commands wait until the conversation is shown. */
  commands: ToFrame[];
  /** Each is called once the site has said who the visitor is, if that is still the same person. */
  waiting: (() => void)[];
}

export function Widget({ channel, look }: { channel: string; look: Look }) {
  const [site, setSite] = useState<SiteState>();
  const inside = useRef<Inside>({ commands: [], waiting: [] }).current;
  const places = { anonymous: `${channel}:anonymous`, user: `${channel}:user` };

  function obey() {
    if (!inside.conversation) return;
    for (const command of inside.commands.splice(0)) {
      if ("send" in command) inside.conversation.send(command.send);
      else focusInput();
    }
  }

  function show(next: SiteState) {
    const last = inside.site;
    if (!last) fallBackOn((kept) => tell({ name: "keep", kept }), next.kept);
    if (!last || personOf(last) !== personOf(next)) {
      const hasSignedIn = last && !last.identity && last.visitor === next.visitor;
      Object.assign(inside, { conversation: undefined, waiting: [], commands: hasSignedIn ? inside.commands : [] });
      if (next.identity) keepUnsentFor(places.user, personOf(next), { place: places.anonymous, person: next.visitor });
      else keepUnsentFor(places.anonymous, next.visitor);
    }
    const given = next.wording ?? look.wording;
    if (given.language !== inside.wording?.language) inside.wording = adopt(given);
    inside.site = next;
    setSite(next);
  }

  useLayoutEffect(() => {
    addEventListener("message", ({ source, data }: MessageEvent<ToFrame>) => {
      if (source !== parent || parent === window || typeof data !== "object" || !data) return;
      if ("state" in data) show(data.state);
      else if ("forget" in data) Object.values(places).forEach(dropUnsent);
      else if ("send" in data || "focus" in data) {
        inside.commands.push(data);
        obey();
      }
    });
    addEventListener("keydown", (event) => event.key === "Escape" && !event.isComposing && tell({ name: "close" }));
    tell({ name: "ready" });
  }, []);

  // After rendering, so that the requests which go on have the new credentials.
  useLayoutEffect(() => {
    if (site === inside.site && !site?.identifying) for (const goOn of inside.waiting.splice(0)) goOn();
  }, [site]);

  if (!site || !inside.wording) return null;
  const isShown = () => inside.site && personOf(inside.site) === personOf(site);
  const nextWord = () => new Promise<void>((resolve) => isShown() && inside.waiting.push(resolve));
  const visit: Visit = {
    channel,
    wording: inside.wording,
    headers: { Authorization: `Bearer ${site.identity ?? site.visitor}` },
    isAnonymous: !site.identity,
    formerly: site.identity && site.isUsed ? site.visitor : undefined,
    unsentKey: site.inline ? "inline" : "bubble",
    onUse: () => tell({ name: "used" }),
    identified() {
      tell({ name: "sending" }); // A site can change its address and title without any event.
      return nextWord();
    },
    surroundings: () => surroundingsOf(site),
    onRefusal({ code, message }) {
      if (code !== "identity_refused") return;
      tell({ name: "identity-refused", reason: message });
      return nextWord();
    },
  };
  return (
    <Messenger
      key={personOf(site)}
      look={look}
      visit={visit}
      isClosed={!site.open}
      onClose={site.inline ? undefined : () => tell({ name: "close" })}
      onUnread={(unread) => tell({ name: "unread", unread })}
      onConversation={(conversation) => {
        inside.conversation = conversation;
        obey();
      }}
    />
  );
}

/** The same for a renewed identity, which keeps what is shown and typed. */
function personOf({ identity, visitor }: SiteState): string {
  return identity ? userOf(identity) : visitor;
}
