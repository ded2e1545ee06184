import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Field, type Labelled } from "./fields";

interface TypedProps extends Labelled<unknown> {
  read(text: string): unknown;
  write(value: unknown): string;
  /** What is wrong with a value that could be read, or "". */
  fault?(value: unknown): string;
  /** Left out, it is a text area. */
  input?: object;
  required?: boolean;
  placeholder?: string;
}

/** A value that is not text. What is typed stays as it is, until the value changes for another reason. */
export function Typed({ label, hint, value, onChange, read, write, fault, input, ...rest }: TypedProps) {
  const shown = value == null ? "" : write(value);
  const [text, setText] = useState(shown);
  const ours = useRef(shown);
  const typedIn = useRef<HTMLInputElement | HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    if (shown !== ours.current) {
      setText(shown);
      typedIn.current?.setCustomValidity("");
    }
    ours.current = shown;
  }, [shown]);
  function onInput({ currentTarget: control }: { currentTarget: HTMLInputElement | HTMLTextAreaElement }) {
    typedIn.current = control;
    setText(control.value);
    try {
      const parsed = read(control.value);
      control.setCustomValidity(fault?.(parsed) ?? "");
      ours.current = parsed == null ? "" : write(parsed);
      onChange(parsed);
    } catch (error) {
      control.setCustomValidity((error as Error).message);
    }
  }
  const own = { ...rest, value: text, onInput };
  return (
    <Field label={label} hint={hint}>
      {(control) => (input ? <input {...control} {...input} {...own} /> : <textarea {...control} {...own} rows={2} />)}
    </Field>
  );
}
