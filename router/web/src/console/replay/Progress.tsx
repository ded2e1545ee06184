import type { Replay } from "../../server";
import { api, path } from "../api";
import { Button } from "../ui/Button";

export function Progress({ replay, onCancelled }: { replay: Replay; onCancelled(): unknown }) {
  return (
    <div class="row replay-progress">
      <progress aria-label="Turns done" max={replay.turns} value={replay.done} />
      <span class="muted small">
        {replay.done} of {replay.turns}
      </span>
      <Button onClick={() => api.post(path`/api/replays/${replay.id}/cancel`).then(onCancelled)}>Stop</Button>
    </div>
  );
}
