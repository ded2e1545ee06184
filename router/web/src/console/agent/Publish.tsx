import { useState } from "preact/hooks";
import type { Post } from "../../server";
import { Rollout } from "../insight/Rollout";
import { Gate } from "../replay/Gate";
import { go } from "../route";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Form } from "../ui/Form";
import { Text } from "../ui/fields";
import { ICONS } from "../ui/Icon";
import { toast } from "../ui/toast";
import { Problems, Reviewed } from "./Diff";
import type { Editor } from "./editor";
import { useReview } from "./review";

export function Publish({ editor }: { editor: Editor }) {
  const url = `${editor.url}/publish`;
  const review = useReview(url);
  const [note, setNote] = useState("");
  const [percent, setPercent] = useState<string>();
  const [override, setOverride] = useState<{ of: string; reason?: string }>();
  const { shown } = review;
  // An override was given for the changes that were shown then, and for no others.
  const reason = override?.of === shown?.id ? override?.reason : undefined;
  const close = () => {
    review.close();
    setOverride(undefined);
  };
  const open = async () => {
    await editor.save();
    await editor.refresh();
    await review.open();
  };
  const publish = async () => {
    const fields = { note, canary_percent: percent && Number(percent), override_checks: reason };
    const { version, notice = "" } = await review
      .agree<Post<"/api/agents/{name}/publish">>(url, fields)
      .finally(editor.refreshQuietly);
    toast(
      percent
        ? `Version ${version} goes to ${percent}% of the sessions. ${notice}`.trim()
        : `Version ${version} is live.`,
    );
    if (percent) go(`/agents/${editor.agent.name}/versions`);
    setPercent(undefined);
    setNote("");
    close();
  };
  const live = shown?.compared_with;
  return (
    <>
      <Button kind="primary" icon={ICONS.publish} onClick={open}>
        Publish
      </Button>
      {shown && (
        <Dialog title={`Publish ${editor.agent.name}`} wide onClose={close}>
          {shown.changes.length ? (
            <Form submit="Publish now" onSubmit={publish} beside={<Button onClick={close}>Cancel</Button>}>
              <p class="muted">
                {live
                  ? `This is all that changes, compared with the live version ${live}.`
                  : "This becomes version 1. From then on the agent answers on its channels and keys."}
              </p>
              <Reviewed review={shown} same="" />
              {!shown.problems.length && (
                <Gate
                  key={shown.id}
                  agent={editor.agent.name}
                  override={reason}
                  onOverride={(reason) => setOverride({ of: shown.id, reason })}
                />
              )}
              {live && <Rollout live={live} percent={percent} onChange={setPercent} />}
              <Text
                label="Note"
                hint="Optional. It stands in the version history."
                maxLength={2000}
                value={note}
                onChange={setNote}
              />
            </Form>
          ) : (
            <>
              <Problems problems={shown.problems} lead="The draft has problems:" />
              <p>Version {live} is live and matches the draft. There is nothing to publish.</p>
            </>
          )}
        </Dialog>
      )}
    </>
  );
}
