// The shapes of engine/replay/, and following an agent's checks.

import { useEffect } from "preact/hooks";
import { api, path, useLoad, useRepeat } from "../api";
import "./replay.css";

export interface Expectations {
  contains?: string[];
  does_not_contain?: string[];
  calls?: string[];
  avoids?: string[];
  cites?: string[];
  hands_off?: boolean;
  rubric?: string;
  judge?: string;
}

export interface CaseSettings {
  message?: string;
  user?: string;
  tools?: { tool: string; result: unknown }[];
  expect?: Expectations;
}

export interface Case {
  name: string;
  question: string;
  settings: CaseSettings;
  source_session: string | null;
  revision: string;
}

export interface Check {
  case: string;
  state: "passed" | "failed" | "not_run";
  unmet: string[];
  replay_id: string | null;
}

export interface Replay {
  id: string;
  author: string;
  created_at: number;
  state: "running" | "done" | "cancelled" | "failed";
  cause: string | null;
  is_current: boolean;
  turns: number;
  cases: number;
  done: number;
  changed: number;
  diverged: number;
  failed: number;
  tokens: number;
}

export interface Side {
  status: string;
  text: string;
  cause: string | null;
  version: number | null;
  calls: { tool: string; arguments: string; result: string; outcome: "ran" | "failed" | "recorded" | "diverged" }[];
  handed_off: boolean;
  usage: { total_tokens: number };
  seconds: number;
}

export interface Compared {
  place: number;
  case_name: string | null;
  source_session: string | null;
  question: string;
  old: Side | null;
  new: Side;
  verdicts: { expectation: string; passed: boolean; judge: string | null; reason: string | null }[];
  changed: boolean;
  diverged: boolean;
  failed: boolean;
}

const RUNNING_SECONDS = 1;
const IDLE_SECONDS = 10;

export const FLASK = "M9 3h6M10 3v6l-5 9a2 2 0 0 0 2 3h10a2 2 0 0 0 2-3l-5-9V3M7.5 15h9";

/** Fired on `window` when a case was saved, so that an open list can show it. */
export const CASE_SAVED = "stellwerk:case-saved";

export function useReplays(agent: string) {
  const url = path`/api/agents/${agent}/replays`;
  const replays = useLoad<{ replays: Replay[] }>(url);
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
  const checks = useLoad<{ required: boolean; passed: boolean; checks: Check[] }>(path`/api/agents/${agent}/checks`);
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
