// A hosted chat as the admin API has it, and its transport.

import { Refusal, type Transport, upload } from "../../chat/transport";
import type { Accepted, ChatPage, ChatView } from "../../server";
import { api, ask, path } from "../api";
import { tellLeftUnsent } from "../ui/toast";

export const SPARK = "M11 4l1.9 5.1L18 11l-5.1 1.9L11 18l-1.9-5.1L4 11l5.1-1.9zM19 16v4M17 18h4";

export type Choice = Pick<ChatView, "profile" | "personal">;

export type HostedChat = ChatView;

export type Settings = Partial<Choice & Pick<HostedChat, "title" | "message_mode" | "session_id">>;

export interface ChatTransport extends Transport {
  /** Changes the chat, or starts it if it is new. A message that is sent meanwhile waits for that. */
  configure(settings: Settings): Promise<void>;
}

interface NewChat {
  /** Missing while the profiles load. */
  choice(): Choice | undefined;
  onCreated(id: string): void;
}

/** The chats that first messages have started, by their keys. A message that is sent again must not start another. */
const startedBy = new Map<string, Promise<string>>();

/** Without `id`, the first message or setting starts the chat. */
export function chatTransport(id: string | undefined, fresh: NewChat): ChatTransport {
  const url = (rest = "") => path`/api/chats/${id ?? ""}` + rest;
  let configuring: Promise<unknown> = Promise.resolve();

  async function create(settings: Settings = {}): Promise<string> {
    const choice = fresh.choice();
    if (!choice) throw new Refusal(409, "no_profile", "Choose a model first.");
    return (await api.post("/api/chats", { ...choice, ...settings })).id;
  }

  async function adopt(creating: Promise<string>): Promise<void> {
    id = await creating;
    fresh.onCreated(id);
  }

  function createFor(key: string): Promise<string> {
    const creating = startedBy.get(key) ?? create();
    startedBy.set(key, creating);
    creating.catch(() => startedBy.delete(key));
    return creating;
  }

  return {
    unsentKey: () => `chat:${id || "new"}`,
    configure(settings) {
      const done = configuring.then(() => (id ? api.put<void>(url(), settings) : adopt(create(settings))));
      configuring = done.catch(() => {});
      return done;
    },
    async open() {
      if (!id) return null;
      const { last_event, pause } = await api.get<ChatView>(url());
      return { ...(await api.get<ChatPage>(url("/messages"))), last_event, pause, with_staff: false };
    },
    earlier: (before) => api.get(url(`/messages?before=${before}`)),
    watch: (after, signal) => ask(url("/events"), { signal, headers: { "Last-Event-ID": `${after}` } }),
    async send({ key, text, attachments }) {
      await configuring;
      if (!id) {
        const starting = adopt(createFor(key));
        configuring = starting.catch(() => {});
        await starting;
      }
      const json = { text, attachments: attachments.map(({ id }) => ({ id })), response_mode: "async" };
      const { receipt } = await api.post<Accepted>(url("/messages"), json, { "Idempotency-Key": key });
      return receipt.id;
    },
    onLeftUnsent: tellLeftUnsent,
    stop: () => api.post(url("/stop")),
    upload: (file) => upload("/api/me/files", file, ask),
    download: async (file) => (await ask(url(`/files/${file.id}`))).blob(),
  };
}
