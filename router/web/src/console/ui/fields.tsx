// Labelled inputs.

import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";

export interface Labelled<T> {
  label: string;
  hint?: ComponentChildren;
  value: T;
  onChange(value: T): void;
}

interface Control {
  id: string;
  class: string;
  "aria-describedby"?: string;
}

export function Field(props: {
  label: string;
  hint?: ComponentChildren;
  children(control: Control): ComponentChildren;
}) {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{props.label}</label>
      {props.children({ id, class: "input", "aria-describedby": props.hint ? `${id}-hint` : undefined })}
      {props.hint && (
        <p id={`${id}-hint`} class="hint">
          {props.hint}
        </p>
      )}
    </div>
  );
}

interface TextProps extends Labelled<string> {
  type?: "text" | "email" | "password";
  /** Makes it a text area. */
  rows?: number;
  required?: boolean;
  readOnly?: boolean;
  placeholder?: string;
  autocomplete?: string;
  minLength?: number;
  maxLength?: number;
  pattern?: string;
}

export function Text({ label, hint, onChange, rows, type, ...rest }: TextProps) {
  const onInput = ({ currentTarget }: { currentTarget: { value: string } }) => onChange(currentTarget.value);
  const own = { autocomplete: "off", ...rest, onInput };
  return (
    <Field label={label} hint={hint}>
      {(control) =>
        rows ? (
          <textarea {...control} {...own} rows={rows} />
        ) : (
          <input {...control} {...own} type={type as "text"} spellcheck={false} />
        )
      }
    </Field>
  );
}

/** The name of something new. */
export function NewName({ value, onChange }: Pick<Labelled<string>, "value" | "onChange">) {
  return (
    <Text
      label="Name"
      hint="Letters, digits, dots, hyphens and underscores. It cannot be changed later."
      required
      pattern="[A-Za-z0-9][A-Za-z0-9._\-]{0,63}"
      value={value}
      onChange={(name) => onChange(name.replaceAll(" ", "-"))}
    />
  );
}

/** Saving under a name that is taken would replace what has it. */
export function refuseTaken(name: string, taken: string[]): void {
  if (taken.includes(name)) throw new Error(`The name “${name}” is taken. Choose another.`);
}

/** Each option is a value, or a value and its text. */
type Options<T> = readonly (T | readonly [T, string])[];

export function Select<T extends string = string>({
  label,
  hint,
  value,
  onChange,
  options,
  required,
}: Labelled<T> & { options: Options<T>; required?: boolean }) {
  const pairs = options.map((option) => (typeof option === "string" ? [option, option] : option));
  return (
    <Field label={label} hint={hint}>
      {(control) => (
        <select
          {...control}
          required={required}
          value={value}
          onChange={({ currentTarget }) => onChange(currentTarget.value as T)}
        >
          {!pairs.some(([option]) => option === value) && <option value={value}>{value}</option>}
          {pairs.map(([option, text]) => (
            <option value={option}>{text}</option>
          ))}
        </select>
      )}
    </Field>
  );
}

export function Check({ label, hint, value, onChange }: Labelled<boolean>) {
  const id = useId();
  return (
    <div class="check">
      <input
        id={id}
        type="checkbox"
        checked={value}
        aria-describedby={hint ? `${id}-hint` : undefined}
        onChange={({ currentTarget }) => onChange(currentTarget.checked)}
      />
      <label for={id}>{label}</label>
      {hint && (
        <p id={`${id}-hint`} class="hint">
          {hint}
        </p>
      )}
    </div>
  );
}

export function toggled<T>(list: T[], item: T, on: boolean): T[] {
  return [...list.filter((other) => other !== item), ...(on ? [item] : [])];
}

interface Choice<T> {
  value: T;
  title: string;
  text?: string;
}

/** One of a few, as cards. */
export function Choices<T extends string>({ label, value, onChange, choices }: Labelled<T> & { choices: Choice<T>[] }) {
  const name = useId();
  return (
    <fieldset class="field">
      <legend>{label}</legend>
      <div class="choices">
        {choices.map((choice) => (
          <label class="choice">
            <input type="radio" name={name} checked={choice.value === value} onChange={() => onChange(choice.value)} />
            <strong>{choice.title}</strong>
            {choice.text && <span class="hint">{choice.text}</span>}
          </label>
        ))}
      </div>
    </fieldset>
  );
}
