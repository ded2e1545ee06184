// One figure by day: stacked bars, or a line for each series.

import { useState } from "preact/hooks";
import { dayTitle } from "./figures";

export interface Series {
  title: string;
  /** One for each day. Null where there was nothing to measure. */
  values: (number | null)[];
}

interface Props {
  title: string;
  total: string;
  days: string[];
  series: Series[];
  line?: boolean;
  write(value: number): string;
}

const HEIGHT = 100;

export function Chart({ title, total, days, series, line, write }: Props) {
  const [picked, pick] = useState<number>();
  const at = (day: number) => series.map(({ values }) => values[day] ?? 0);
  const highest = Math.max(...days.map((_, day) => (line ? Math.max(0, ...at(day)) : sum(at(day)))));
  const top = roundUp(highest);
  const y = (value: number) => HEIGHT - (value / top) * HEIGHT;
  const within = (day: number) => Math.min(Math.max(day, 0), days.length - 1);
  const point = ({ clientX, currentTarget }: PointerEvent) => {
    const { left, width } = (currentTarget as Element).getBoundingClientRect();
    pick(within(Math.floor(((clientX - left) / width) * days.length)));
  };
  const step = (event: KeyboardEvent) => {
    const by = { ArrowLeft: -1, ArrowRight: 1, Home: -days.length, End: days.length }[event.key];
    if (!by) return;
    event.preventDefault();
    pick(within((picked ?? days.length - 1) + by));
  };
  const day = within(picked ?? days.length - 1);
  const readings = series.flatMap(({ title, values }, place) =>
    values[day] ? [{ title, place, text: write(values[day]) }] : [],
  );
  const when = dayTitle(days[day] as string);
  return (
    <figure class="card chart" aria-label={title}>
      <figcaption>
        <span class="muted small">{title}</span>
        <strong>{total}</strong>
      </figcaption>
      <span class="chart-axis chart-top">{highest > 0 && write(top)}</span>
      <div
        class="chart-plot"
        role="slider"
        tabIndex={0}
        aria-label={`${title} by day`}
        aria-valuemin={0}
        aria-valuemax={days.length - 1}
        aria-valuenow={day}
        aria-valuetext={`${when}: ${readings.map(({ title, text }) => `${title} ${text}`).join(", ") || "nothing"}`}
        onPointerDown={point}
        onPointerMove={point}
        onPointerLeave={({ pointerType }) => pointerType === "mouse" && pick(undefined)}
        onFocus={() => pick(day)}
        onBlur={() => pick(undefined)}
        onKeyDown={step}
      >
        <svg viewBox={`0 0 ${days.length} ${HEIGHT}`} preserveAspectRatio="none" aria-hidden="true">
          {picked !== undefined && <rect class="chart-picked" x={day} width={1} height={HEIGHT} />}
          <path class="chart-grid" d={[0, 50, 100].map((level) => `M0 ${level}H${days.length}`).join("")} />
          {series.map(({ values }, place) => (
            <g class={`series-${place}`}>
              {line ? (
                <Line values={values} y={y} />
              ) : (
                <Bars values={values} y={y} below={(day) => sum(at(day).slice(0, place))} />
              )}
            </g>
          ))}
        </svg>
        {picked !== undefined && (
          <div class={`chart-tip small ${day < days.length / 2 ? "at-end" : ""}`}>
            <strong>{when}</strong>
            {readings.map(({ title, place, text }) => (
              <div>
                <Swatch place={place} /> <span class="clipped muted">{title}</span> {text}
              </div>
            ))}
            {!readings.length && <span class="muted">Nothing</span>}
          </div>
        )}
      </div>
      <div class="chart-axis row apart">
        <span>{dayTitle(days[0] as string)}</span>
        <span>{dayTitle(days.at(-1) as string)}</span>
      </div>
    </figure>
  );
}

export function Swatch({ place }: { place: number }) {
  return <span class={`swatch series-${place}`} />;
}

export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

interface Marks {
  values: Series["values"];
  y(value: number): number;
}

function Bars({ values, y, below }: Marks & { below(day: number): number }) {
  const bar = (day: number, from: number, value: number) =>
    `M${day + 0.12} ${y(from)}V${y(from + value)}h0.76V${y(from)}z`;
  return (
    <path class="chart-bars" d={values.map((value, day) => (value ? bar(day, below(day), value) : "")).join("")} />
  );
}

/** It breaks off where a value is missing. A value without a neighbour is a dot. */
function Line({ values, y }: Marks) {
  const has = (day: number) => typeof values[day] === "number";
  const points = values.flatMap((value, day) => (value === null ? [] : [{ day, at: `${day + 0.5} ${y(value)}` }]));
  const lone = points.filter(({ day }) => !has(day - 1) && !has(day + 1));
  return (
    <>
      <path class="chart-line" d={points.map(({ day, at }) => (has(day - 1) ? "L" : "M") + at).join("")} />
      <path class="chart-line chart-dots" d={lone.map(({ at }) => `M${at}h0`).join("")} />
    </>
  );
}

/** The next round number, for the top of the axis. */
function roundUp(value: number): number {
  if (value <= 0) return 1;
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * ([1, 2, 3, 4, 5, 6, 8].find((factor) => factor * unit >= value) ?? 10);
}
