import type { Page } from "../plugin";
import { useTitle } from "../route";
import { SessionList } from "../sessions/SessionList";
import { SessionView } from "../sessions/SessionView";
import { Empty } from "../ui/blocks";
import { ICONS } from "../ui/Icon";
import "../sessions/sessions.css";

export default {
  path: "sessions",
  title: "Sessions",
  right: "desk",
  menu: { group: "Work", order: 20, icon: ICONS.chat },
  View,
} satisfies Page;

function View({ rest: [id] }: { rest: string[] }) {
  useTitle("Sessions");
  return (
    <div class={`sessions ${id ? "chosen" : ""}`}>
      <SessionList chosen={id} />
      <section class="session" aria-label="Session">
        {id ? (
          <SessionView key={id} id={id} />
        ) : (
          <Empty
            icon={ICONS.chat}
            title="Choose a session"
            lead="Each message has a receipt that says what became of it."
          />
        )}
      </section>
    </div>
  );
}
