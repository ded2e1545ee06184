import { useState } from "preact/hooks";
import { AgentFilter } from "../insight/AgentFilter";
import { CHART_ICON, Overview } from "../insight/Overview";
import type { Page } from "../plugin";
import { Sheet } from "../ui/blocks";

export default {
  path: "insight",
  title: "Insight",
  right: "read",
  menu: { group: "Work", order: 40, icon: CHART_ICON },
  View,
} satisfies Page;

function View() {
  const [agent, setAgent] = useState("");
  return (
    <Sheet title="Insight" lead="What your agents did, how it went, and what it cost.">
      <Overview agent={agent}>
        <AgentFilter value={agent} onChange={setAgent} />
      </Overview>
    </Sheet>
  );
}
