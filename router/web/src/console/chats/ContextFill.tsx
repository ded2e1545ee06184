import type { Post } from "../../server";
import { api } from "../api";
import { compact } from "../format";
import { Button } from "../ui/Button";
import { toast } from "../ui/toast";
import type { HostedChat } from "./chat";

export function ContextFill(props: { chat: HostedChat; url: string; isBusy: boolean; onChanged(): unknown }) {
  if (!props.chat.context) return null;
  const { tokens, window, summarised } = props.chat.context;
  const summary = summarised ? " The model has a summary of the older messages." : "";
  async function summarise() {
    const { compacted } = await api.post<Post<"/api/chats/{id}/compact">>(`${props.url}/compact`);
    toast(compacted ? "Older messages are summarised for the model. You keep them all." : "Nothing to summarise yet.");
    await props.onChanged();
  }
  return (
    <div class="row chat-fill" title={`About ${compact(tokens)} of ${compact(window)} tokens.${summary}`}>
      <progress class="budget" aria-label="Context" max={window} value={tokens} />
      {Math.min(Math.round((100 * tokens) / window), 100)}% full
      <Button kind="quiet" disabled={props.isBusy} onClick={summarise}>
        Compact
      </Button>
    </div>
  );
}
