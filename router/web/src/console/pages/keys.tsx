import { ForAgents } from "../agent/ForAgents";
import { Keys } from "../keys/Keys";
import type { Page } from "../plugin";
import { Sheet } from "../ui/blocks";
import { ICONS } from "../ui/Icon";

export default {
  path: "keys",
  title: "API keys",
  right: "read",
  menu: { group: "Resources", order: 80, icon: ICONS.key },
  View: () => (
    <Sheet title="API keys" lead="Each key lets a program talk to one agent's live version.">
      <ForAgents>
        {(agents) => agents.map((agent) => <Keys key={agent.name} agent={agent} title={agent.name} />)}
      </ForAgents>
    </Sheet>
  ),
} satisfies Page;
