import { useState } from "preact/hooks";
import { type Labelled, Text } from "../ui/fields";

function split(text: string): string[] {
  return text.split(",").flatMap((part) => part.trim() || []);
}

/** A short list, typed with commas. What is typed stays as it is for as long as it means the same. */
export function ListField({ value, onChange, ...rest }: Labelled<string[]> & { placeholder?: string }) {
  const [typed, setTyped] = useState("");
  const joined = value.join(", ");
  const change = (text: string) => {
    setTyped(text);
    onChange(split(text));
  };
  return <Text {...rest} value={split(typed).join(", ") === joined ? typed : joined} onChange={change} />;
}
