import { useEffect } from "preact/hooks";
import { useLoad } from "../api";
import { REFRESH_SECONDS, unclaimed } from "../desk/board";
import { Queue } from "../desk/Queue";
import { WaitingCount } from "../desk/WaitingCount";
import { Workplace } from "../desk/Workplace";
import { count } from "../format";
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
  const board = useLoad("/api/desk");
  // Also while the tab is hidden, since its title then tells who is waiting.
  useEffect(() => {
    const timer = setInterval(board.reload, REFRESH_SECONDS * 1000);
    return () => clearInterval(timer);
  }, [board.reload]);
  const waiting = unclaimed(board.data);
  useTitle(waiting ? `(${waiting}) Desk` : "Desk");
  return (
    <div class={`sessions desk ${id ? "chosen" : ""}`}>
      <div class="session-list">
        <h1 class="desk-title">Desk</h1>
        <p class="visually-hidden" role="status">
          {waiting ? `${count(waiting, "contact")} waiting` : ""}
        </p>
        <div class="session-results">
          <Loaded from={board}>{(found) => <Queue board={found} chosen={id} changed={board.reload} />}</Loaded>
        </div>
      </div>
      <section class="session" aria-label="Session">
        {id ? (
          <Workplace key={id} id={id} changed={board.reload} />
        ) : (
          <Empty
            icon={ICONS.headset}
            title="Where people answer"
            lead="A contact appears here as soon as the agent calls for a person, or fails to answer. Claim a session, and nobody else answers in it."
          />
        )}
      </section>
    </div>
  );
}
