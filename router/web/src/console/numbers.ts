// Numbers as people type them: "19.90", "19,90", ".5", "+7" or "007".

const NUMBER = /^([+-]?)(\d*)(?:[.,](\d*))?(e[+-]?\d+)?$/i;
const MAY_BE_THOUSANDS = /^[+-]?[1-9]\d{0,2},\d{3}$/;
const EXACT_DIGITS = 15;

/** The number as JSON writes it, with every digit. Throws what is wrong with it. */
export function numeral(typed: string): string {
  const text = typed.trim().replace("\u2212", "-");
  const [, sign, whole, fraction, power = ""] = text.match(NUMBER) ?? [];
  if (!(whole || fraction)) throw new Error("Enter a number such as 1500 or 19.90, without a unit or grouped digits.");
  if (MAY_BE_THOUSANDS.test(text))
    throw new Error(`“${text}” can be read in two ways. Enter ${text.replace(",", "")} or ${text.replace(",", ".")}.`);
  return `${sign === "-" ? "-" : ""}${BigInt(whole || 0)}${fraction ? `.${fraction}` : ""}${power}`;
}

/** Refuses a number that would be rounded, such as a long id. */
export function readNumber(typed: string): number {
  const text = numeral(typed);
  const number = Number(text);
  const digits = text.replace(/e.*|\D/gi, "").replace(/^0+|0+$/g, "");
  if (!Number.isFinite(number) || (digits.length > EXACT_DIGITS && `${number}` !== text))
    throw new Error("This number has too many digits to be kept exactly.");
  return number;
}
