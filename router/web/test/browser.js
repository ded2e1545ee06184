// As much of a browser as the chat's state needs, and a transport whose every answer the test gives.

import { Conversation } from "../src/chat/conversation";

let page;
globalThis.window = globalThis;
globalThis.addEventListener = (...given) => page.addEventListener(...given);

// No pause ends by itself, so a test says when the network is back.
globalThis.setTimeout = () => 0;

function storage() {
  const items = new Map();
  return {
    items,
    getItem: (key) => items.get(key) ?? null,
    setItem: (key, value) => items.set(key, value),
    removeItem: (key) => items.delete(key),
  };
}

export function newBrowser() {
  page = new EventTarget();
  const document = Object.assign(new EventTarget(), { hidden: false });
  Object.assign(globalThis, { document, localStorage: storage(), sessionStorage: storage() });
}

/** Lets all that can go on go on. */
export const settled = () => new Promise(setImmediate);

export async function backOnline() {
  page.dispatchEvent(new Event("online"));
  await settled();
}

export function message(id, role, text, more) {
  return { id, role, text, created_at: Date.now() / 1000, ...more };
}

/** A conversation over `server.messages`. `server.sends` has each attempt, with its `accept` and `fail`. */
export async function opened(messages = [], methods = {}, role = "user") {
  const server = { messages, sends: [], streams: [], seen: [] };
  const transport = {
    unsentKey: () => "chat",
    open: async () => ({ messages: server.messages, last_event: server.messages.length, with_staff: false }),
    watch: async (after, signal) =>
      new Response(new ReadableStream({ start: (stream) => server.streams.push({ after, signal, stream }) })),
    send: (outgoing) => new Promise((accept, fail) => server.sends.push({ ...outgoing, accept, fail })),
    markSeen: async (ids) => server.seen.push(ids),
    ...methods,
  };
  server.emit = (id, name, data, { stream } = server.streams.at(-1)) => {
    stream.enqueue(new TextEncoder().encode(`id: ${id}\nevent: ${name}\ndata: ${JSON.stringify(data)}\n\n`));
    return settled();
  };
  const chat = new Conversation(transport, role);
  await settled();
  return { chat, server };
}

export const texts = (some) => some.map(({ text }) => text);
