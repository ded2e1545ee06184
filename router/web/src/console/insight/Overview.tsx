// The charts and their table, for one agent or for all.

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Group, Insight } from "../../server";
import { useLoad, withQuery } from "../api";
import { inWords } from "../format";
import { channelTitle } from "../sessions/session";
import { Empty, Loaded } from "../ui/blocks";
import { Select } from "../ui/fields";
import { Chart, type Series, Swatch, sum } from "./Chart";
import { type Dimension, lastDays, MEASURES, type Measure, written } from "./figures";
import { KnowledgeCosts } from "./KnowledgeCosts";
import "./insight.css";

export const CHART_ICON = "M5 20V11M12 20V4M19 20v-6";

const REFRESH_SECONDS = 30;
/** Any further series share one more colour. */
const COLOURS = 5;

const PERIODS = [
  ["7", "Last 7 days"],
  ["30", "Last 30 days"],
  ["90", "Last 90 days"],
  ["365", "Last 365 days"],
] as const;

/** `children` are further filters. */
export function Overview({ agent, children }: { agent?: string; children?: ComponentChildren }) {
  const [period, setPeriod] = useState("30");
  const [chosen, choose] = useState("");
  const dimensions: Dimension[] = agent ? ["version", "channel"] : ["agent", "channel"];
  const by = dimensions.find((dimension) => dimension === chosen) ?? (dimensions[0] as Dimension);
  const days = lastDays(Number(period));
  const selection = { agent, since: days[0], until: days.at(-1) };
  const parts = useLoad<Insight>(withQuery("/api/insight", { ...selection, by }), REFRESH_SECONDS);
  const daily = useLoad<Insight>(withQuery("/api/insight", { ...selection, by: `day,${by}` }), REFRESH_SECONDS);
  const file = withQuery("/api/insight.csv", { ...selection, by: "day,agent,version,channel" });
  return (
    <>
      <div class="filters insight-filters">
        {children}
        <Select label="Period" options={PERIODS} value={period} onChange={setPeriod} />
        <Select label="Split by" options={dimensions.map((d) => [d, inWords(d)])} value={by} onChange={choose} />
        <a class="button" href={file} download>
          Export CSV
        </a>
      </div>
      <Loaded from={parts}>
        {(insight) =>
          insight.groups.length ? (
            <Loaded from={daily}>
              {({ groups }) => <Charts insight={insight} daily={groups} by={by} days={days} />}
            </Loaded>
          ) : (
            <Empty
              icon={CHART_ICON}
              title="No turns in this period"
              lead="Every reply counts here, those of the debug chat too. Give the profiles prices to see the cost."
            />
          )
        }
      </Loaded>
      {parts.data && <KnowledgeCosts insight={parts.data} />}
    </>
  );
}

function Charts({ insight, daily, by, days }: { insight: Insight; daily: Group[]; by: Dimension; days: string[] }) {
  const { total, currency } = insight;
  const parts = insight.groups.toSorted((a, b) => (b.version ?? 0) - (a.version ?? 0) || b.turns - a.turns);
  const found = new Map(daily.map((group) => [`${group.day} ${group[by]}`, group]));
  const seriesOf = ({ field, line }: Measure): Series[] => {
    const value = (part: Group, day: string) => found.get(`${day} ${part[by]}`)?.[field] ?? null;
    const own = parts
      .slice(0, COLOURS)
      .map((part) => ({ title: titleOf(part), values: days.map((day) => value(part, day)) }));
    const rest = days.map((day) => sum(parts.slice(COLOURS).map((part) => value(part, day) ?? 0)));
    return line ? own : [...own, { title: "Others", values: rest }];
  };
  return (
    <>
      <ul class="row spaced legend small" aria-label="Colours">
        {parts.slice(0, COLOURS + 1).map((part, place) => (
          <li>
            <Swatch place={place} /> {place < COLOURS ? titleOf(part) : "Others"}
          </li>
        ))}
      </ul>
      <div class="charts">
        {MEASURES.map((measure) => (
          <Chart
            title={measure.title}
            total={written(measure, total, currency)}
            days={days}
            series={seriesOf(measure)}
            line={measure.line}
            write={(value) => measure.write(value, currency)}
          />
        ))}
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <section class="card figures-scroll" aria-label={`Figures by ${by}`} tabIndex={0}>
        <table class="figures">
          <thead>
            <tr>
              <th scope="col">{inWords(by)}</th>
              {MEASURES.map(({ short }) => (
                <th scope="col">{short}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {parts.map((part, place) => (
              <tr>
                <th scope="row">
                  <span class="clipped">
                    <Swatch place={Math.min(place, COLOURS)} /> {titleOf(part)}
                  </span>
                </th>
                {MEASURES.map((measure) => (
                  <td>{written(measure, part, currency)}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </section>
      <p class="hint">Days end at midnight UTC. The debug chat, replays, summaries and failed turns count too.</p>
    </>
  );
}

function titleOf({ agent, channel, version }: Group): string {
  return agent ?? (channel ? channelTitle(channel) : version ? `Version ${version}` : "Draft");
}
