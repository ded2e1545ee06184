import { ForAgents } from "../agent/ForAgents";
import { Channels } from "../channels/Channels";
import type { Page } from "../plugin";
import { Sheet } from "../ui/blocks";
import { ICONS } from "../ui/Icon";

export default {
  path: "channels",
  title: "Channels",
  right: "read",
  menu: { group: "Work", order: 30, icon: ICONS.channel },
  View: () => (
    <Sheet title="Channels" lead="Where customers reach your agents. Each runs its agent's live version.">
      <ForAgents>{(agents) => <Channels agents={agents} />}</ForAgents>
    </Sheet>
  ),
} satisfies Page;
