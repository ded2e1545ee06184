import { api } from "../api";
import { Button } from "../ui/Button";
import { Note } from "../ui/blocks";

export const BOX = "M4 5h16v4H4zM5.5 9v9a1 1 0 0 0 1 1h11a1 1 0 0 0 1-1V9M10 13h4";

/** Stands in place of the input box. `url` is the chat's or session's. Without `onRestored`, it cannot be restored. */
export function ArchivedBar({ url, onRestored }: { url: string; onRestored?(): unknown }) {
  return (
    <Note>
      <div class="row apart">
        Archived. Reading it changes nothing.
        <div class="row">
          <a class="button" href={`${url}/archive`} download>
            Download
          </a>
          {onRestored && (
            <Button kind="primary" onClick={() => api.post(`${url}/restore`).then(onRestored)}>
              Restore
            </Button>
          )}
        </div>
      </div>
    </Note>
  );
}
