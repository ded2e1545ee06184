import { useState } from "preact/hooks";
import type { Get, Unanswered } from "../../../server";
import { api, path, useLoad } from "../../api";
import { Button } from "../../ui/Button";
import { Loaded, Note } from "../../ui/blocks";
import { Dialog } from "../../ui/Dialog";
import { Form } from "../../ui/Form";
import { Select, Text } from "../../ui/fields";
import { toast } from "../../ui/toast";
import type { Action } from "../unanswered";

const LONGEST_QUESTION = 1000;

interface Props {
  entry: Unanswered;
  done(): Promise<void>;
}

export default { order: 10, right: "edit", View } satisfies Action;

function View(props: Props) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button onClick={() => setOpen(true)}>Add as question and answer</Button>
      {open && (
        <Dialog title="Add as question and answer" wide onClose={() => setOpen(false)}>
          <Answer {...props} />
        </Dialog>
      )}
    </>
  );
}

function Answer({ entry, done }: Props) {
  const agent = useLoad<Get<"/api/agents/{name}">>(path`/api/agents/${entry.agent}`);
  const [question, setQuestion] = useState(entry.question.slice(0, LONGEST_QUESTION));
  const [answer, setAnswer] = useState("");
  const [chosen, choose] = useState<string>();
  return (
    <Loaded from={agent}>
      {({ draft: { knowledge: bases = [] } }) => {
        const base = chosen ?? bases[0];
        if (!base) {
          return (
            <Note tone="warn">
              The agent has no knowledge base to hold the answer. Choose one in{" "}
              <a href={`#/agents/${entry.agent}`}>its settings</a> first.
            </Note>
          );
        }
        const add = async () => {
          await api.post(path`/api/knowledge/${base}/answers`, { question, answer });
          toast(`Added to ${base}. Searches find it from now on.`);
          await done();
        };
        return (
          <Form submit="Add" onSubmit={add}>
            <Text
              label="Question"
              hint="Take out names and other personal details: the agent may show this to anyone."
              rows={3}
              required
              maxLength={LONGEST_QUESTION}
              value={question}
              onChange={setQuestion}
            />
            <Text label="Answer" rows={5} required maxLength={20_000} value={answer} onChange={setAnswer} />
            <Select label="Knowledge base" options={bases} value={base} onChange={choose} />
          </Form>
        );
      }}
    </Loaded>
  );
}
