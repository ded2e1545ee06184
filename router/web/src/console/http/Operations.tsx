import { useState } from "preact/hooks";
import type { Described } from "../../server";
import { ask, explain } from "../api";
import { count } from "../format";
import { Fold, Note } from "../ui/blocks";
import { FileButton } from "../ui/FileButton";
import { Check, Text, toggled } from "../ui/fields";
import type { Tools } from "./api";

const MOST_SHOWN = 100;

interface Props {
  /** The tools that the API has already. */
  taken: string[];
  onRead(described: Described): void;
  onPick(tools: Tools): void;
}

/** Reads an OpenAPI file, and lets the person pick from its operations. */
export function Operations({ taken, onRead, onPick }: Props) {
  const [{ described, error, reading }, setState] = useState<{
    described?: Described;
    error?: string;
    reading?: string;
  }>({});
  const [picked, setPicked] = useState<string[]>([]);
  const [filter, setFilter] = useState("");
  const pick = (names: string[]) => {
    setPicked(names);
    onPick(Object.fromEntries(Object.entries(described?.tools ?? {}).filter(([name]) => names.includes(name))));
  };
  const read = async (file: File) => {
    pick([]);
    setFilter("");
    setState({ reading: file.name });
    try {
      const found: Described = await (await ask("/api/openapi-files", { method: "POST", body: file })).json();
      setState({ described: found });
      onRead(found);
    } catch (failure) {
      setState({ error: explain(failure) });
    }
  };
  const all = Object.entries(described?.tools ?? {});
  const matching = all.filter(([name, { path, description }]) =>
    `${name} ${path} ${description ?? ""}`.toLowerCase().includes(filter.trim().toLowerCase()),
  );
  const skipped = Object.entries(described?.skipped ?? {});
  const status = described ? `${picked.length} of ${count(all.length, "operation")} picked` : "Optional. JSON or YAML.";
  return (
    <>
      <div class="row">
        <FileButton label="Pick from an OpenAPI file" accept=".json,.yaml,.yml" onChoose={read} />
        <span class="muted small" role="status">
          {reading ? `Reading ${reading}…` : status}
        </span>
      </div>
      {error && <Note tone="bad">{error}</Note>}
      {all.length > 8 && <Text label="Find an operation" value={filter} onChange={setFilter} />}
      {described && (
        <div class="stack operations">
          {matching.slice(0, MOST_SHOWN).map(([name, { method, path, description = "" }]) => (
            <Check
              key={name}
              label={taken.includes(name) ? `${name} (replaces the saved tool)` : name}
              hint={
                <>
                  <code>{`${method} ${path}`}</code> {description.split("\n")[0]?.slice(0, 160)}
                  {described.left_out[name] && <strong> Left out: {described.left_out[name].join("; ")}.</strong>}
                </>
              }
              value={picked.includes(name)}
              onChange={(on) => pick(toggled(picked, name, on))}
            />
          ))}
          {matching.length > MOST_SHOWN && <p class="muted">Search to see the other {matching.length - MOST_SHOWN}.</p>}
          {!matching.length && <p class="muted">No operation matches.</p>}
        </div>
      )}
      {skipped.length > 0 && (
        <Fold title={`${count(skipped.length, "operation")} cannot be used`}>
          {skipped.map(([what, why]) => (
            <p key={what} class="small wrapped">
              <code>{what}</code> {why}
            </p>
          ))}
        </Fold>
      )}
    </>
  );
}
