import { useEffect, useRef } from "preact/hooks";
import { explain } from "../api";
import { count } from "../format";
import { Button } from "../ui/Button";
import { Note } from "../ui/blocks";
import { Check, Text } from "../ui/fields";
import { toast } from "../ui/toast";
import { Progress } from "./Progress";
import { tally, useChecks } from "./replay";

interface Props {
  agent: string;
  /** The reason, once an override is asked for. */
  override?: string;
  onOverride(reason?: string): void;
}

/** The checks in the publish dialog. Required ones that have not run on this draft start by themselves. */
export function Gate({ agent, override, onOverride }: Props) {
  const { checks, replays, running, cause, run } = useChecks(agent);
  const { required, passed, checks: all = [] } = checks.data ?? {};
  const failed = all.filter(({ state }) => state === "failed");
  const notRun = all.filter(({ state }) => state === "not_run").map((check) => check.case);
  const looked = useRef(false);
  useEffect(() => {
    if (looked.current || !checks.data || !replays.data) return;
    looked.current = true;
    if (required && notRun.length && !running) run(notRun).catch((error) => toast(explain(error), "bad"));
  });
  useEffect(() => void (passed && onOverride(undefined)), [passed]);
  const overriding = required && <Override override={override} onOverride={onOverride} />;
  if (!all.length) {
    return (
      <>
        {required && <Note tone="bad">Checks are required, but there is no case. Add one under Checks.</Note>}
        {overriding}
      </>
    );
  }
  if (passed) return <Note tone={all.every(({ state }) => state === "passed") ? "good" : "warn"}>{tally(all)}</Note>;
  return (
    <>
      <Note tone={failed.length ? "bad" : "warn"}>
        <div class="stack">
          {failed.length > 0 && (
            <div>
              {failed.length} of {count(all.length, "check")} failed on this draft:
              <ul>
                {failed.map((check) => (
                  <li>
                    <strong>{check.case}</strong> misses: {check.unmet.join("; ")}
                  </li>
                ))}
              </ul>
            </div>
          )}
          {running && <Progress replay={running} onCancelled={replays.reload} />}
          {!running && (
            <div class="row apart">
              <span>
                {notRun.length > 0 && `${count(notRun.length, "check")} not yet run on this draft. `}
                {cause ?? (required && "All must pass before you publish.")}
              </span>
              <Button onClick={() => run([...failed.map((check) => check.case), ...notRun])}>Run these checks</Button>
            </div>
          )}
        </div>
      </Note>
      {overriding}
    </>
  );
}

function Override({ override, onOverride }: Omit<Props, "agent">) {
  return (
    <>
      <Check
        label="Override the checks"
        value={override !== undefined}
        onChange={(on) => onOverride(on ? "" : undefined)}
      />
      {override !== undefined && (
        <Text
          label="Reason"
          hint="It goes into the audit log and the version history, with your name."
          required
          pattern=".*\S.*"
          maxLength={500}
          value={override}
          onChange={onOverride}
        />
      )}
    </>
  );
}
