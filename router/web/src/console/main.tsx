import "../theme/theme.css";
import "./ui/ui.css";
import { render } from "preact";
import { useCallback, useEffect, useState } from "preact/hooks";
import { Refusal, SIGNED_IN } from "../chat/transport";
import { keepUnsentFor } from "../chat/unsent";
import { api, explain, FORBIDDEN, LIST_SECONDS, SIGNED_OUT, useLoad, useRepeat } from "./api";
import { Entrance } from "./entrance/Entrance";
import { Join } from "./entrance/Join";
import { SignIn } from "./entrance/SignIn";
import { type Me, MeContext } from "./me";
import { useRoute } from "./route";
import { Shell } from "./Shell";
import { type OpenApi, OpenApiContext } from "./schema";
import { Loaded } from "./ui/blocks";
import { Dialog } from "./ui/Dialog";
import { guardDoubleClicks } from "./ui/doubleClicks";
import { Toasts } from "./ui/toast";

function Console() {
  const route = useRoute();
  const schema = useLoad<OpenApi>("/openapi.json");
  const [me, setMe] = useState<Me | null>();
  const [error, setError] = useState<string>();
  const [ended, setEnded] = useState(false);
  const reload: () => Promise<void> = useCallback(async () => {
    try {
      const found = await api.get("/api/me");
      keepUnsentFor("console", found.id);
      setMe((known) => (JSON.stringify(known) === JSON.stringify(found) ? known : { ...found, reload }));
      setEnded(false);
    } catch (failure) {
      if (failure instanceof Refusal && failure.status === 401) setMe((known) => known ?? null);
      else setError(explain(failure));
    }
  }, []);
  useEffect(() => {
    addEventListener(SIGNED_OUT, () => setEnded(true));
    addEventListener(FORBIDDEN, reload);
    reload();
  }, [reload]);
  useEffect(() => (ended ? () => void dispatchEvent(new Event(SIGNED_IN)) : undefined), [ended]);
  useRepeat(reload, me ? LIST_SECONDS : undefined); // An owner may change the role at any time.

  if (route[0] === "join") return <Join key={route[1]} token={route[1] ?? ""} onDone={reload} />;
  if (me === undefined) return <Loaded from={{ error, reload }}>{() => null}</Loaded>;
  if (me === null) {
    return (
      <Entrance title="Sign in">
        <SignIn onDone={reload} />
      </Entrance>
    );
  }
  return (
    <Loaded from={schema}>
      {(document) => (
        <MeContext.Provider value={me}>
          <OpenApiContext.Provider value={document}>
            <Shell key={me.id} route={route} />
            {/* Above the page and not instead of it, so that unsaved edits are kept. */}
            {ended && (
              <Dialog title="Sign in again">
                <p class="muted">You can then go on where you were.</p>
                <SignIn email={me.email ?? undefined} onDone={reload} />
              </Dialog>
            )}
          </OpenApiContext.Provider>
        </MeContext.Provider>
      )}
    </Loaded>
  );
}

guardDoubleClicks();
render(
  <>
    <Console />
    <Toasts />
  </>,
  document.getElementById("app") as HTMLElement,
);
