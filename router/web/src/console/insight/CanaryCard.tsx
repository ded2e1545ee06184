import type { Canary, Comparison, Decided, Figures } from "../../server";
import { canaryGaveUp } from "../agent/draft";
import type { Editor } from "../agent/editor";
import { api, useLoad } from "../api";
import { Button } from "../ui/Button";
import { Card, Loaded, Note, Time } from "../ui/blocks";
import { toast } from "../ui/toast";
import { duration, money, share } from "./figures";
import "./insight.css";

const REFRESH_SECONDS = 5;

const ROWS: [string, (side: Figures, currency: string) => string][] = [
  ["Turns", ({ turns }) => turns.toLocaleString("en")],
  ["Failed", ({ failures, turns }) => share(failures, turns)],
  ["Mean time to first token", ({ first_token_mean_ms }) => duration(first_token_mean_ms)],
  ["Tokens a turn", ({ total_tokens, turns }) => (turns ? Math.round(total_tokens / turns).toLocaleString("en") : "–")],
  ["Cost a turn", ({ cost, turns }, currency) => (turns ? money(cost / turns, currency) : "–")],
  ["Handoffs", ({ handoffs, turns }) => share(handoffs, turns)],
  ["Thumbs up / down", ({ thumbs_up, thumbs_down }) => `${thumbs_up} / ${thumbs_down}`],
];

/** The open canary or, until the next publish, the one that has withdrawn itself. */
export function CanaryCard({ editor }: { editor: Editor }) {
  const { canary } = editor.agent;
  const matters = canary && (canary.state === "open" || canaryGaveUp(editor.agent));
  return matters ? <Compared key={canary.version} editor={editor} canary={canary} /> : null;
}

function Compared({ editor, canary }: { editor: Editor; canary: Canary }) {
  const { version, live_version, percent, state, opened_at, ended_at } = canary;
  const loaded = useLoad<Comparison>(`${editor.url}/canary`, state === "open" ? REFRESH_SECONDS : undefined);
  const decide = async (action: string, outcome: string) => {
    const { notice = "" } = await api
      .post<Decided>(`${editor.url}/canary/${action}`, { version })
      .finally(editor.refresh);
    toast(`${outcome} ${notice}`.trim());
  };
  const actions = (
    <>
      <Button onClick={() => decide("withdraw", `Withdrawn. All sessions get version ${live_version}.`)}>
        Withdraw
      </Button>
      <Button kind="primary" onClick={() => decide("promote", `Version ${version} is live.`)}>
        Promote
      </Button>
    </>
  );
  return (
    <Card
      title={`Canary: version ${version}`}
      lead={
        <>
          {percent}% of the sessions · opened <Time seconds={opened_at} />
        </>
      }
      actions={state === "open" && actions}
    >
      {ended_at && (
        <Note tone="bad">
          It withdrew itself <Time seconds={ended_at} />, since too many of its turns failed. All sessions get version{" "}
          {live_version}.
        </Note>
      )}
      <Loaded from={loaded}>
        {({ canary_figures, live_figures, currency }) => (
          <table class="figures sides">
            <thead>
              <tr>
                <th scope="col">{state === "open" ? "Since then" : "While it ran"}</th>
                <th scope="col">Canary</th>
                <th scope="col">Live</th>
              </tr>
            </thead>
            <tbody>
              {ROWS.map(([title, write]) => (
                <tr>
                  <th scope="row">{title}</th>
                  <td>{write(canary_figures, currency)}</td>
                  <td>{write(live_figures, currency)}</td>
                </tr>
              ))}
            </tbody>
          </table>
        )}
      </Loaded>
      {state === "open" && (
        <p class="hint">
          After 20 turns, it withdraws itself if its share of failed turns is 20 points above the live version's.
        </p>
      )}
    </Card>
  );
}
