// One app in its sandbox. The bar above it is always ours, so that the person can tell whose page it is, and leave.

import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Conversation } from "../../chat/conversation";
import type { View } from "../../server";
import { explain, path, useLoad } from "../api";
import { Button } from "../ui/Button";
import { Loaded, Note } from "../ui/blocks";
import { ICONS } from "../ui/Icon";
import { Approval, FileApproval, LinkApproval } from "./Approval";
import type { Decision, Drawing, Mode, Wish } from "./app";
import type { Host } from "./host";

const ENLARGE = "M14 5h5v5M10 19H5v-5M19 5l-5 5M5 19l5-5";
const SHRINK = "M19 10h-5V5M5 14h5v5M14 10l5-5M10 14l-5 5";
const MOST_WISHES = 5;

interface Props {
  chatId: string;
  view: View;
  conversation: Conversation;
  /** Those that it may take. It begins in the first. */
  modes: [Mode, ...Mode[]];
  title: ComponentChildren;
  onClose(): void;
}

type Waiting = Wish & { id: number; decide(decision: Decision): void };

export function AppFrame({ chatId, view, conversation, modes, title, onClose }: Props) {
  const url = path`/api/chats/${chatId}/views/${view.id}`;
  const drawing = useLoad<Drawing>(url);
  const frame = useRef<HTMLIFrameElement>(null);
  const hosted = useRef<Promise<Host | undefined>>(undefined);
  const [mode, setMode] = useState(modes[0]);
  const [height, setHeight] = useState(240);
  const [isReady, setReady] = useState(false);
  const [fault, setFault] = useState("");
  const [wish, consult] = useWishes();
  const close = async () => {
    await (await hosted.current)?.teardown();
    onClose();
  };
  const now = useRef({ mode, close });
  now.current = { mode, close };

  useEffect(() => {
    const [element, data] = [frame.current, drawing.data];
    if (!element || !data) return;
    const around = {
      url,
      isOurs: !view.endpoint,
      conversation,
      modes,
      consult,
      setMode,
      setHeight,
      mode: () => now.current.mode,
      close: () => now.current.close(),
      ready: () => setReady(true),
    };
    const starting = import("./host")
      .then(({ host }) => host(element, data, around))
      .catch((error) => void setFault(explain(error)));
    hosted.current = starting;
    return () => void starting.then((host) => host?.teardown());
  }, [Boolean(drawing.data)]); // A running app is not started anew when its drawing is read again.
  useEffect(() => void hosted.current?.then((host) => host?.update()), [mode]);
  useEffect(() => {
    const isInUse = document.activeElement === frame.current;
    if (isInUse) frame.current?.parentElement?.querySelector(".approval")?.scrollIntoView({ block: "nearest" });
  }, [wish]);

  const isHome = mode === modes[0];
  return (
    <div class={`app-frame ${isHome ? "" : mode}`} aria-busy={!isReady && !drawing.error && !fault}>
      <div class="app-bar">
        <div class="clipped">{title}</div>
        <Button
          kind="quiet"
          icon={isHome ? ENLARGE : SHRINK}
          label={isHome ? "Fill the window" : "Back to the chat"}
          onClick={() => setMode(isHome ? "fullscreen" : modes[0])}
        />
        <Button kind="quiet" icon={ICONS.close} label="Close the app" onClick={close} />
      </div>
      {wish && <Wished key={wish.id} wish={wish} />}
      {fault && <Note tone="bad">{fault}</Note>}
      <Loaded from={drawing}>
        {({ ui }) => (
          <iframe
            ref={frame}
            title={`${view.tool} on ${view.server}`}
            sandbox="allow-scripts allow-forms"
            allow={ui.permissions?.clipboardWrite ? "clipboard-write *" : undefined}
            style={mode === "inline" ? { height: `${height}px` } : undefined}
          />
        )}
      </Loaded>
    </div>
  );
}

function Wished({ wish }: { wish: Waiting }) {
  if ("link" in wish) return <LinkApproval link={wish.link} decide={wish.decide} />;
  if ("files" in wish) return <FileApproval names={wish.files} decide={wish.decide} />;
  return <Approval question={wish.question} asker="This app" decide={wish.decide} />;
}

/** The first of an app's wishes, and the way to add one. */
function useWishes() {
  const waiting = useRef<Waiting[]>([]);
  const count = useRef(0);
  const [first, show] = useState<Waiting>();
  const consult = (wish: Wish, signal: AbortSignal) =>
    new Promise<Decision>((resolve) => {
      if (signal.aborted || waiting.current.length >= MOST_WISHES) return resolve("decline");
      const id = ++count.current;
      const decide = (decision: Decision) => {
        waiting.current = waiting.current.filter((other) => other.id !== id);
        show(waiting.current[0]);
        resolve(decision);
      };
      signal.addEventListener("abort", () => decide("decline"));
      waiting.current.push({ ...wish, id, decide });
      show(waiting.current[0]);
    });
  return [first, consult] as const;
}
