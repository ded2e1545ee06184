// The turns behind the messages that a chat shows.

import { useCallback, useEffect, useRef, useState } from "preact/hooks";
import type { State } from "../../chat/conversation";
import { runningReply } from "../../chat/transcript";
import type { LoggedTurn, TurnLog } from "../../server";
import { isOpen } from "../actions/action";
import { explain, type Loading, useRepeat } from "../api";
import type { TeamTransport } from "./transports";

const AGAIN_SECONDS = 3;

/** Read anew whenever a turn begins or ends and while an action is open, and further back as earlier messages are loaded. */
export function useTurns(transport: TeamTransport, state: State): Loading<LoggedTurn[]> {
  const [found, setFound] = useState<{ of?: TeamTransport; log?: TurnLog; error?: string }>({});
  const known = found.of === transport ? found : {};
  const first = state.messages[0];
  const since = state.before ? (first?.created_at ?? 0) : 0;
  const latest = useRef({ reading: 0, log: known.log });
  latest.current.log = known.log;
  const reload = useCallback(async () => {
    const mine = ++latest.current.reading;
    const read = await caughtUp(transport, latest.current.log, since).then(
      (log) => ({ log }),
      (error) => ({ log: latest.current.log, error: explain(error) }),
    );
    if (mine === latest.current.reading) setFound({ of: transport, ...read });
  }, [transport, since]);
  useEffect(() => void (first && reload()), [reload, state.messages.length, runningReply(state)]);
  const awaitsAction = known.log?.turns.some(({ calls }) => calls.some(({ action }) => isOpen(action?.status)));
  useRepeat(reload, known.error || awaitsAction ? AGAIN_SECONDS : undefined);
  return { data: known.log?.turns, error: known.error, reload };
}

/** The latest turns, and the earlier ones back to one that began before `since`. */
async function caughtUp(transport: TeamTransport, known: TurnLog | undefined, since: number): Promise<TurnLog> {
  let log = await transport.turns();
  while (log.before && (log.turns[0]?.started_at ?? 0) >= since) {
    const { before } = log;
    const earlier = known?.turns.some(({ number }) => number === before)
      ? { ...known, turns: known.turns.filter(({ number }) => number < before) }
      : undefined;
    const page = earlier?.turns.length ? earlier : await transport.turns(before);
    log = { turns: [...page.turns, ...log.turns], before: page.before };
  }
  return log;
}
