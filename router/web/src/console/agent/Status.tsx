import type { Agent } from "../../server";
import { count } from "../format";
import { Badge } from "../ui/blocks";
import { canaryGaveUp } from "./draft";

/** What customers get, and whether the draft is any different. */
export function Status({ agent, unsaved }: { agent: Agent; unsaved?: boolean }) {
  const { live_version: live, changes, problems, canary } = agent;
  return (
    <>
      {live ? <Badge tone="good">Version {live} is live</Badge> : <Badge tone="warn">Not published</Badge>}
      {canary?.state === "open" && (
        <Badge tone="accent">
          Version {canary.version} goes to {canary.percent}%
        </Badge>
      )}
      {canaryGaveUp(agent) && <Badge tone="bad">Version {canary?.version} withdrew itself</Badge>}
      {live && changes.length > 0 && (
        <Badge tone="warn">
          {canary?.state === "open" ? "Draft differs from live" : count(changes.length, "unpublished change")}
        </Badge>
      )}
      {live && !changes.length && !unsaved && <Badge>Draft matches live</Badge>}
      {problems.length > 0 && <Badge tone="bad">{count(problems.length, "problem")}</Badge>}
      {unsaved && <Badge tone="accent">Unsaved edits</Badge>}
    </>
  );
}
