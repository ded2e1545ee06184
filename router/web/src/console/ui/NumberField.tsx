import { readNumber } from "../numbers";
import type { Labelled } from "./fields";
import { Typed } from "./Typed";

interface Props extends Labelled<number | undefined> {
  min?: number;
  max?: number;
  isWhole?: boolean;
  required?: boolean;
  placeholder?: string;
}

/** Empty is undefined. The browser's own number field is not used, since it may drop the comma of "19,90". */
export function NumberField({ min = -Infinity, max = Infinity, isWhole, ...field }: Props) {
  const fault = (number: unknown) => {
    if (typeof number !== "number") return "";
    if (isWhole && !Number.isInteger(number)) return "Enter a whole number.";
    if (number < min) return `Enter ${min} or more.`;
    return number > max ? `Enter ${max} or less.` : "";
  };
  return (
    <Typed
      {...field}
      // A phone's keypad for numbers may have no minus sign.
      input={{ "data-number": "", autocomplete: "off", inputMode: min >= 0 ? "decimal" : "text" }}
      read={(text) => (text.trim() ? readNumber(text) : undefined)}
      write={String}
      fault={fault}
    />
  );
}
