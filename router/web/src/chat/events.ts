// Reads server-sent events from a response. EventSource cannot send a token in a header.

import type { SessionEvent } from "./transport";

/** The server sends a heartbeat every 15 seconds, so a longer silence is a dead connection. */
const LONGEST_SILENCE_MS = 40_000;

export async function* readEvents(response: Response): AsyncGenerator<SessionEvent & { id: number }> {
  if (!response.body) return;
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  const close = () => reader.cancel().catch(() => {});
  let rest = "";
  try {
    for (;;) {
      const timer = setTimeout(close, LONGEST_SILENCE_MS);
      const { value, done } = await reader.read().finally(() => clearTimeout(timer));
      if (done) return;
      const frames = (rest + value).split("\n\n");
      rest = frames.pop() ?? "";
      for (const frame of frames) {
        const field = (name: string) => frame.match(new RegExp(`(?:^|\n)${name}: ([^\n]*)`))?.[1];
        const data = field("data");
        if (data) yield { id: Number(field("id") ?? 0), name: field("event") as never, data: JSON.parse(data) };
      }
    }
  } finally {
    close();
  }
}
