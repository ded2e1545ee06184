import { diffWordsWithSpace, type Change as Part } from "diff";
import type { Difference, Review } from "../../server";
import { Note } from "../ui/blocks";
import "./diff.css";

const CONTEXT_CHARACTERS = 120;
const PATIENCE_MILLISECONDS = 200;

export type Change = Pick<Difference, "path" | "label" | "before" | "after" | "warning">;

export function Diff({ changes }: { changes: Change[] }) {
  return (
    <dl class="diff">
      {changes.map(({ path, label, before, after, warning }) => (
        <div key={path}>
          <dt>{label}</dt>
          <dd>{marked(before, after)}</dd>
          {warning && <dd class="diff-warning">{warning}</dd>}
        </div>
      ))}
    </dl>
  );
}

/** The server's comparison, with what else the step does and what would refuse it. `same` is said if nothing differs. */
export function Reviewed({ review: { changes, notices, problems }, same }: { review: Review; same: string }) {
  return (
    <>
      <Problems problems={problems} lead="This cannot go live:" />
      {notices.map((notice) => (
        <Note tone="warn">{notice}</Note>
      ))}
      {changes.length ? <Diff changes={changes} /> : <p>{same}</p>}
    </>
  );
}

export function Problems({ problems, lead }: { problems: string[]; lead: string }) {
  if (!problems.length) return null;
  return (
    <Note tone="bad">
      {lead}
      <ul>
        {problems.map((problem) => (
          <li>{problem}</li>
        ))}
      </ul>
    </Note>
  );
}

function marked(before: string, after: string) {
  const isProse = before && after && /\s/.test(before + after);
  const parts = isProse && diffWordsWithSpace(before, after, { timeout: PATIENCE_MILLISECONDS });
  if (!parts) return [before && <del>{before}</del>, before && after && " → ", after && <ins>{after}</ins>];
  return inPhrases(parts).map(({ value, added, removed }) => {
    if (added || removed) return added ? <ins>{value}</ins> : <del>{value}</del>;
    const isLong = value.length > 3 * CONTEXT_CHARACTERS;
    return isLong ? `${value.slice(0, CONTEXT_CHARACTERS)} […] ${value.slice(-CONTEXT_CHARACTERS)}` : value;
  });
}

/** Changed words with only spaces between them read as the old phrase and then the new, not as the two interleaved. */
function inPhrases(parts: Part[]): Part[] {
  const phrases: Part[] = [];
  let [old, now] = ["", ""];
  const endPhrase = () => {
    if (old) phrases.push({ value: old, added: false, removed: true, count: 1 });
    if (now) phrases.push({ value: now, added: true, removed: false, count: 1 });
    [old, now] = ["", ""];
  };
  for (const [place, part] of parts.entries()) {
    const isGap = part.value === " " && place > 0 && place < parts.length - 1;
    if (part.added || part.removed || isGap) {
      if (!part.added) old += part.value;
      if (!part.removed) now += part.value;
    } else {
      endPhrase();
      phrases.push(part);
    }
  }
  endPhrase();
  return phrases;
}
