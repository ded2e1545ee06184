import type { ComponentChildren } from "preact";
import type { Agent } from "../../server";
import { LIST_SECONDS, useLoad } from "../api";
import { Empty, Loaded } from "../ui/blocks";
import { ICONS } from "../ui/Icon";

/** For pages that are of use only once there is an agent. */
export function ForAgents({ children }: { children(agents: Agent[]): ComponentChildren }) {
  const list = useLoad("/api/agents", LIST_SECONDS);
  const guided = (
    <a class="button primary" href="#/start">
      Set up your first agent
    </a>
  );
  const lead = "Choose a model, write a persona, try it, and get a link to share.";
  const none = <Empty icon={ICONS.agent} title="No agents yet" lead={lead} actions={guided} />;
  return <Loaded from={list}>{({ agents }) => (agents.length ? children(agents) : none)}</Loaded>;
}
