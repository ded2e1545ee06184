const WORDS: Record<string, string> = {
  api: "API",
  url: "URL",
  id: "ID",
  mcp: "MCP",
  ai: "AI",
  http: "HTTP",
  color: "colour",
};

/** A field's or an action's name as people write it: "api_url" gives "API URL". */
export function inWords(name: string): string {
  const text = name.replace(/[^_]+/g, (word) => WORDS[word] ?? word).replaceAll("_", " ");
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function count(number: number, noun: string): string {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

export function compact(number: number): string {
  return number.toLocaleString("en", { notation: "compact", maximumFractionDigits: 1 });
}

const UNITS = [
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
] as const;

/** Such as "3 hours ago" or "in 7 days", and the date if it is over a month away. */
export function relativeTime(seconds: number): string {
  const offset = seconds - Date.now() / 1000;
  if (Math.abs(offset) > 30 * 86_400) return new Date(seconds * 1000).toLocaleDateString("en", { dateStyle: "medium" });
  const [unit, length] = UNITS.find(([, length]) => Math.abs(offset) >= length) ?? [];
  return unit ? new Intl.RelativeTimeFormat("en").format(Math.round(offset / length), unit) : "just now";
}

/** `wanted`, or it with the first number that makes it free. */
export function freeName(wanted: string, taken: string[]): string {
  let name = wanted;
  for (let number = 2; taken.includes(name); number++) name = `${wanted}-${number}`;
  return name;
}
