import type { Labelled } from "./fields";
import { Typed } from "./Typed";

/** A short list, typed with commas. */
export function ListField(field: Labelled<string[]> & { placeholder?: string }) {
  return (
    <Typed
      {...field}
      input={{ autocomplete: "off" }}
      read={(text) => text.split(",").flatMap((part) => part.trim() || [])}
      write={(items) => (items as string[]).join(", ")}
    />
  );
}
