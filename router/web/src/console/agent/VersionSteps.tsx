// What can be done with one version. Each is a button with its dialog.

import type { Post } from "../../server";
import { Button } from "../ui/Button";
import { Note } from "../ui/blocks";
import { Dialog } from "../ui/Dialog";
import { Form } from "../ui/Form";
import { toast } from "../ui/toast";
import { Diff, Reviewed } from "./Diff";
import type { Editor } from "./editor";
import { useReview } from "./review";

interface Props {
  editor: Editor;
  version: number;
}

export function Changes({ editor, version }: Props) {
  const { shown, open, close } = useReview(`${editor.url}/versions/${version}/changes`);
  const title = `Changes in version ${version}`;
  return (
    <>
      <Button kind="quiet" label={title} onClick={open}>
        Changes
      </Button>
      {shown && (
        <Dialog title={title} wide onClose={close}>
          <p class="muted">
            {shown.compared_with
              ? `Compared with version ${shown.compared_with}, which was live before it.`
              : "It is the first version, so this is all that it has beyond the defaults."}
          </p>
          <Reviewed review={shown} same="The two are the same." />
        </Dialog>
      )}
    </>
  );
}

export function RollBack({ editor, version, isLive }: Props & { isLive: boolean }) {
  const { shown, open, close, agree } = useReview(`${editor.url}/versions/${version}/rollback`);
  const title = `Roll back to version ${version}`;
  const rollBack = async () => {
    const made = await agree<Post<"/api/agents/{name}/rollback">>(`${editor.url}/rollback`, { version }).finally(
      editor.refreshQuietly,
    );
    toast(`Version ${made.version} is live, as a copy of version ${version}. ${made.notice ?? ""}`.trim());
    close();
  };
  return (
    <>
      {!isLive && (
        <Button label={title} onClick={open}>
          Roll back
        </Button>
      )}
      {shown && (
        <Dialog title={title} wide onClose={close}>
          <Form submit="Roll back now" onSubmit={rollBack} beside={<Button onClick={close}>Cancel</Button>}>
            <p class="muted">
              A copy of it goes live at once, in place of version {shown.compared_with}. The draft stays as it is.
            </p>
            <Reviewed review={shown} same="The two are the same." />
          </Form>
        </Dialog>
      )}
    </>
  );
}

export function CopyToDraft({ editor, version }: Props) {
  const url = `${editor.url}/versions/${version}/copy`;
  const { shown, open, close, agree } = useReview(url);
  const title = `Copy version ${version} to the draft`;
  const copy = async () => {
    await agree(url).finally(editor.refreshQuietly);
    toast(`Version ${version} was copied to the draft. Customers get it when you publish.`);
    close();
  };
  return (
    <>
      <Button kind="quiet" label={`Copy to the draft: version ${version}`} onClick={() => editor.save().then(open)}>
        Copy to the draft
      </Button>
      {shown && (
        <Dialog title={title} wide onClose={close}>
          <Form submit="Copy now" onSubmit={copy} beside={<Button onClick={close}>Cancel</Button>}>
            <p class="muted">It replaces the draft and its private skills. Customers notice nothing.</p>
            <Reviewed review={shown} same="The draft already has this version's settings and private skills." />
            {shown.left_out.length > 0 && (
              <>
                <Note tone="warn">
                  These have changed since version {version} and stay as they are now, because other agents may use them
                  too. Only a rollback runs the old ones.
                </Note>
                <Diff changes={shown.left_out} />
              </>
            )}
          </Form>
        </Dialog>
      )}
    </>
  );
}
