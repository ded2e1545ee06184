import { useState } from "preact/hooks";
import { inWords } from "../format";
import { Button } from "../ui/Button";
import { Note } from "../ui/blocks";
import { Dialog } from "../ui/Dialog";
import { Form } from "../ui/Form";
import { Choices } from "../ui/fields";
import { toast } from "../ui/toast";
import { type Change, Diff } from "./Diff";
import { type Draft, differences, merge } from "./draft";
import type { Editor } from "./editor";

/** Shown when someone else has saved while there were edits here. */
export function Conflict({ editor, theirs }: { editor: Editor; theirs: Draft }) {
  const [open, setOpen] = useState(false);
  const [winner, setWinner] = useState<"mine" | "theirs">("mine");
  const [base, mine] = [editor.agent.draft, editor.draft];
  const clashes = edits(merge(base, theirs, mine), merge(base, mine, theirs));
  const combine = () => {
    editor.combine(winner);
    editor.save().then(
      () => toast("Combined and saved."),
      (error) => toast(error.message, "bad"),
    );
  };
  return (
    <>
      <Note tone="warn">
        <div class="row apart">
          Someone else has saved this draft since you began editing. Your edits are still here.
          <Button onClick={() => setOpen(true)}>Review and combine</Button>
        </div>
      </Note>
      {open && (
        <Dialog title="Combine the two drafts" wide onClose={() => setOpen(false)}>
          <Form submit="Combine and save" onSubmit={combine}>
            <h3>What they changed</h3>
            <Diff changes={edits(base, theirs)} />
            <h3>What you changed</h3>
            <Diff changes={edits(base, mine)} />
            {clashes.length ? (
              <Choices<typeof winner>
                label={`You both changed: ${clashes.map(({ label }) => label).join(", ")}`}
                value={winner}
                onChange={setWinner}
                choices={[
                  { value: "mine", title: "Keep mine there", text: "Their other changes are kept." },
                  { value: "theirs", title: "Keep theirs there", text: "Your other changes are kept." },
                ]}
              />
            ) : (
              <p>You changed different things, so both are kept.</p>
            )}
          </Form>
        </Dialog>
      )}
    </>
  );
}

/** Unsaved edits exist only in this page, so the server cannot compare them. */
function edits(before: Draft, after: Draft): Change[] {
  return differences(before, after).map(({ path, before, after }) => {
    const [first = "", ...rest] = path.split(".");
    return { path, label: [inWords(first), ...rest].join(" › "), before: written(before), after: written(after) };
  });
}

function written(value: unknown): string {
  if (typeof value === "boolean") return value ? "on" : "off";
  if (Array.isArray(value)) return value.map(written).join(", ");
  return typeof value === "object" && value ? JSON.stringify(value) : `${value ?? ""}`;
}
