import { diffWordsWithSpace } from "diff";
import { inWords } from "../format";
import type { Difference } from "./draft";

const CONTEXT_CHARACTERS = 120;
const PATIENCE_MILLISECONDS = 200;

export function Diff({ differences }: { differences: Difference[] }) {
  return (
    <dl class="diff">
      {differences.map(({ path, before, after }) => (
        <div key={path}>
          <dt>{label(path)}</dt>
          <dd>{marked(before, after)}</dd>
        </div>
      ))}
    </dl>
  );
}

export function label(path: string): string {
  const [first = "", ...rest] = path.replace(/^frozen\./, "").split(".");
  return [inWords(first), ...rest].join(" › ");
}

function marked(before: unknown, after: unknown) {
  const [a, b] = [written(before), written(after)];
  if (!a && !b) return before == null ? <ins>added, empty</ins> : <del>removed</del>;
  const isProse = typeof before === "string" && typeof after === "string" && /\s/.test(a + b);
  const parts = isProse && diffWordsWithSpace(a, b, { timeout: PATIENCE_MILLISECONDS });
  if (!parts) return [a && <del>{a}</del>, a && b && " → ", b && <ins>{b}</ins>];
  return parts.map(({ value, added, removed }) => {
    if (added || removed) return added ? <ins>{value}</ins> : <del>{value}</del>;
    const isLong = value.length > 3 * CONTEXT_CHARACTERS;
    return isLong ? `${value.slice(0, CONTEXT_CHARACTERS)} […] ${value.slice(-CONTEXT_CHARACTERS)}` : value;
  });
}

function written(value: unknown): string {
  if (typeof value === "boolean") return value ? "on" : "off";
  if (Array.isArray(value)) return value.map(written).join(", ");
  return typeof value === "object" && value ? JSON.stringify(value) : `${value ?? ""}`;
}
