import type { Labelled } from "./fields";
import { Typed } from "./Typed";

interface Props<T> extends Labelled<Record<string, T>> {
  placeholder?: string;
  read(text: string): T;
  write(value: T): string;
}

/** A short mapping, typed as `name: value` on each line. */
export function PairsField<T>({ read, write, ...field }: Props<T>) {
  const readAll = (text: string) => {
    const found = new Map<string, T>();
    for (const line of text.split("\n").filter((each) => each.trim())) {
      const [, name, value] = line.trim().match(/^([^:\s]+)\s*:\s*(.+)$/) ?? [];
      if (!name || !value) throw new Error(`Write “${line.trim()}” as a name without spaces, a colon and a value.`);
      if (found.has(name)) throw new Error(`“${name}” stands twice.`);
      found.set(name, read(value));
    }
    return Object.fromEntries(found);
  };
  const writeAll = (all: unknown) =>
    Object.entries(all as Record<string, T>)
      .map(([name, value]) => `${name}: ${write(value)}`)
      .join("\n");
  return <Typed {...field} read={readAll} write={writeAll} />;
}
