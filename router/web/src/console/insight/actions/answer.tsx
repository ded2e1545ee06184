import { useState } from "preact/hooks";
import type { Agent, Get, Unanswered } from "../../../server";
import { api, ifUnchanged, path, useLoad } from "../../api";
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
  reload(): Promise<void>;
}

export default { order: 10, right: "edit", View } satisfies Action;

function View(props: Props) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button onClick={() => setOpen(true)}>Add as question and answer</Button>
      {open && (
        <Dialog title="Add as question and answer" wide onClose={() => setOpen(false)}>
          <OfAgent {...props} />
        </Dialog>
      )}
    </>
  );
}

function OfAgent(props: Props) {
  return (
    <Loaded from={useLoad<Agent>(path`/api/agents/${props.entry.agent}`)}>
      {(agent) => (agent.live_version ? <OfLiveVersion {...props} agent={agent} /> : <NoBase agent={agent} />)}
    </Loaded>
  );
}

/** Customers would never get an answer from a base that only the draft uses. */
function OfLiveVersion({ agent, ...props }: Props & { agent: Agent }) {
  const url = path`/api/agents/${agent.name}/versions/${agent.live_version ?? 0}`;
  return (
    <Loaded from={useLoad<Get<"/api/agents/{name}/versions/{version}">>(url)}>
      {({ draft: { knowledge = [] } }) =>
        knowledge.length ? <Answer {...props} bases={knowledge} /> : <NoBase agent={agent} />
      }
    </Loaded>
  );
}

function NoBase({ agent }: { agent: Agent }) {
  return (
    <Note tone="warn">
      The live version has no knowledge base to hold the answer.{" "}
      {agent.draft.knowledge?.length ? "Only the draft has one, so publish" : "Choose one, and publish"}{" "}
      <a href={`#/agents/${agent.name}`}>the agent</a> first.
    </Note>
  );
}

function Answer({ entry, reload, bases }: Props & { bases: string[] }) {
  const [question, setQuestion] = useState(entry.question.slice(0, LONGEST_QUESTION));
  const [answer, setAnswer] = useState("");
  const [base, choose] = useState(bases[0] ?? "");
  const add = async () => {
    await api.post(path`/api/knowledge/${base}/answers`, { question, answer, unanswered: entry.id }, ifUnchanged());
    toast(`Added to ${base}. Searches find it from now on.`);
    await reload();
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
}
