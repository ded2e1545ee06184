// The shapes of engine/replay/, and following an agent's checks.

import { useEffect } from "preact/hooks";
import type { Check, Get, InCaseSettings, InExpectations, Replay, ReplayList } from "../../server";
import { api, path, useLoad, useRepeat } from "../api";
import { count } from "../format";
import "./replay.css";

export type Expectations = InExpectations;

export type CaseSettings = InCaseSettings;

const RUNNING_SECONDS = 1;
const IDLE_SECONDS = 10;

export const FLASK = "M9 3h6M10 3v6l-5 9a2 2 0 0 0 2 3h10a2 2 0 0 0 2-3l-5-9V3M7.5 15h9";

/** Fired on `window` when a case was saved, so that an open list can show it. */
export const CASE_SAVED = "stellwerk:case-saved";

export function useReplays(agent: string) {
  const url = path`/api/agents/${agent}/replays`;
  const replays = useLoad<ReplayList>(url);
  const running = replays.data?.replays.filter(({ state }) => state === "running") ?? [];
  useRepeat(replays.reload, running.length ? RUNNING_SECONDS : IDLE_SECONDS);
  const start = async (choice: object) => {
    const started = await api.post<Replay>(url, choice);
    await replays.reload();
    return started;
  };
  return { replays, running, start };
}

export function useChecks(agent: string) {
  const checks = useLoad<Get<"/api/agents/{name}/checks">>(path`/api/agents/${agent}/checks`);
  const { replays, running, start } = useReplays(agent);
  useEffect(() => void (replays.data && checks.reload()), [replays.data]);
  const latest = replays.data?.replays.find((each) => each.cases && each.is_current);
  return {
    checks,
    replays,
    running: running.find((each) => each === latest && each.cases === each.turns),
    /** Why the latest run ended early. */
    cause: latest?.cause,
    run: (cases: string[] | "all") => start({ cases }),
  };
}

/** Only what has happened: no count of passes before a run, and no pass for a case that expects nothing. */
export function tally(checks: Check[]): string {
  const total = (state: Check["state"]) => checks.filter((check) => check.state === state).length;
  const [passed, failed, notRun, unchecked] = [
    total("passed"),
    total("failed"),
    total("not_run"),
    total("no_expectations"),
  ];
  const sentences = [
    passed && `${count(passed, "check")} passed on this draft.`,
    failed && `${count(failed, "check")} failed on this draft.`,
    notRun && `${count(notRun, "check")} not yet run on this draft.`,
    unchecked && `${count(unchecked, "case")} without expectations only had to finish the reply.`,
  ];
  return sentences.filter(Boolean).join(" ");
}
