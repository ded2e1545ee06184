// A hosted chat as the admin API has it, and its transport.

import { type Transport, upload } from "../../chat/transport";
import type { Accepted, ChatPage, ChatView } from "../../server";
import { api, ask, path } from "../api";

export const SPARK = "M11 4l1.9 5.1L18 11l-5.1 1.9L11 18l-1.9-5.1L4 11l5.1-1.9zM19 16v4M17 18h4";

export type Choice = Pick<ChatView, "profile" | "personal">;

export type HostedChat = ChatView;

/** Without `id`, the first message calls `create` for one. */
export function chatTransport(id: string | undefined, create: () => Promise<string>): Transport {
  const url = (rest = "") => path`/api/chats/${id ?? ""}` + rest;
  return {
    async open() {
      if (!id) return null;
      const { last_event, pause } = await api.get<ChatView>(url());
      return { ...(await api.get<ChatPage>(url("/messages"))), last_event, pause, with_staff: false };
    },
    earlier: (before) => api.get(url(`/messages?before=${before}`)),
    watch: (after, signal) => ask(url("/events"), { signal, headers: { "Last-Event-ID": `${after}` } }),
    async send({ key, text, attachments }) {
      id ??= await create();
      const json = { text, attachments: attachments.map(({ id }) => ({ id })), response_mode: "async" };
      const headers = { "Idempotency-Key": key };
      return (await api.post<Accepted>(url("/messages"), json, headers)).receipt.id;
    },
    stop: () => api.post(url("/stop")),
    upload: (file) => upload("/api/me/files", file, ask),
    download: async (file) => (await ask(url(`/files/${file.id}`))).blob(),
  };
}
