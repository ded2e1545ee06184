import { BudgetCard } from "../../insight/BudgetCard";
import { CanaryCard } from "../../insight/CanaryCard";
import { Overview } from "../../insight/Overview";
import type { Tab } from "../../plugin";

export default {
  path: "insight",
  title: "Insight",
  order: 50,
  View: ({ editor }) => (
    <div class="stack">
      <CanaryCard editor={editor} />
      <BudgetCard agent={editor.agent.name} />
      <Overview agent={editor.agent.name} />
    </div>
  ),
} satisfies Tab;
