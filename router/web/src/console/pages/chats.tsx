import { useEffect, useRef, useState } from "preact/hooks";
import { ChatList } from "../chats/ChatList";
import { ChatView } from "../chats/ChatView";
import { SPARK } from "../chats/chat";
import type { Page } from "../plugin";
import { go } from "../route";
import "../sessions/sessions.css";
import "../chats/chats.css";

export default {
  path: "chats",
  title: "Chat",
  right: "chat",
  menu: { group: "Work", order: 50, icon: SPARK },
  View,
} satisfies Page;

function View({ rest: [place] }: { rest: string[] }) {
  const id = place === "new" ? undefined : place;
  const [changes, setChanges] = useState(0);
  const changed = () => setChanges((count) => count + 1);
  // A new chat's view stays when its first message gives it an address, so that nothing typed since is lost.
  const view = useRef<{ key: number; id?: string; created?: string }>({ key: 0, id });
  if (id !== view.current.id) view.current = { key: view.current.key + Number(!id || id !== view.current.created), id };
  const { key } = view.current;
  const leave = () => {
    view.current = { key: -1 };
  };
  useEffect(() => leave, []);
  const created = (made: string) => {
    changed();
    if (view.current.key !== key) return; // The person has gone elsewhere meanwhile, and stays there.
    view.current.created = made;
    go(`/chats/${made}`, { replace: true });
  };
  return (
    <div class={`sessions chats ${place ? "chosen" : ""}`}>
      <ChatList chosen={id} changes={changes} />
      <ChatView key={key} id={id} onCreated={created} onChanged={changed} />
    </div>
  );
}
