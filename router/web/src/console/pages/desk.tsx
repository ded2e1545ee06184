import { useEffect } from "preact/hooks";
import { useLoad } from "../api";
import { REFRESH_SECONDS, waitingFor } from "../desk/overview";
import { Queue } from "../desk/Queue";
import { showInMenu, WaitingCount } from "../desk/WaitingCount";
import { Workplace } from "../desk/Workplace";
import { count } from "../format";
import { useMe } from "../me";
import type { Page } from "../plugin";
import { useTitle } from "../route";
import { Empty, Loaded } from "../ui/blocks";
import { ICONS } from "../ui/Icon";
import "../sessions/sessions.css";
import "../contacts/contacts.css";
import "../desk/desk.css";

export default {
  path: "desk",
  title: "Desk",
  right: "desk",
  menu: { group: "Work", order: 15, icon: ICONS.headset, Count: WaitingCount },
  View,
} satisfies Page;

function View({ rest: [id] }: { rest: string[] }) {
  const overview = useLoad("/api/desk");
  // Also while the tab is hidden, since its title then tells who is waiting.
  useEffect(() => {
    const timer = setInterval(overview.reload, REFRESH_SECONDS * 1000);
    return () => clearInterval(timer);
  }, [overview.reload]);
  const waiting = waitingFor(useMe().id, overview.data);
  useEffect(() => overview.data && showInMenu(waiting), [overview.data, waiting]);
  useTitle(waiting ? `(${waiting}) Desk` : "Desk");
  return (
    <div class={`sessions desk ${id ? "chosen" : ""}`}>
      <div class="session-list">
        <h1 class="desk-title">Desk</h1>
        <p class="visually-hidden" role="status">
          {waiting ? `${count(waiting, "contact")} waiting` : ""}
        </p>
        <div class="session-results">
          <Loaded from={overview}>{(found) => <Queue overview={found} chosen={id} changed={overview.reload} />}</Loaded>
        </div>
      </div>
      <section class="session" aria-label="Session">
        {id ? (
          <Workplace key={id} id={id} changed={overview.reload} />
        ) : (
          <Empty
            icon={ICONS.headset}
            title="Where people answer"
            lead="A contact appears here as soon as the agent calls for a person, needs an approval, or fails to answer. Claim a session, and nobody else answers in it."
          />
        )}
      </section>
    </div>
  );
}
