import { useState } from "preact/hooks";
import { useUnsentText } from "../../chat/unsent";
import type { Agent } from "../../server";
import { createAgent } from "../agent/editor";
import { Persona } from "../agent/sections/persona";
import { useLoad } from "../api";
import { freeName } from "../format";
import { Button } from "../ui/Button";
import { Note } from "../ui/blocks";
import { Form } from "../ui/Form";
import { NewName } from "../ui/fields";
import { Step } from "./Step";

const EXAMPLE = `You answer customers' questions for our company.

Be friendly and brief, and reply in the customer's language. If you do not know something, say so instead of guessing.`;

interface Props {
  profile: string;
  /** What the model said when it was tested. */
  answer?: string;
  back(): void;
  onDone(agent: Agent): void;
}

export function WritePersona({ profile, answer, back, onDone }: Props) {
  const taken = useLoad("/api/agents").data?.agents.map((agent) => agent.name) ?? [];
  const [keptName, keepName] = useUnsentText("start:name");
  const [keptPersona, keepPersona] = useUnsentText("start:persona");
  // Unlike the kept texts, these tell an emptied field from one that was never touched.
  const [typedName, setName] = useState(keptName || undefined);
  const [persona, setPersona] = useState(keptPersona || EXAMPLE);
  const name = typedName ?? freeName("assistant", taken);
  const rename = (text: string) => {
    setName(text);
    keepName(text);
  };
  const rewrite = (text: string) => {
    setPersona(text);
    keepPersona(text);
  };
  const create = async () => {
    const agent = await createAgent(name, { profile, persona });
    keepName("");
    keepPersona("");
    onDone(agent);
  };
  return (
    <Step
      title="Write a persona"
      lead="Tell the agent what you would tell a new colleague. You can change it at any time."
    >
      {answer !== undefined && <Note tone="good">The model works. It answered: “{answer}”</Note>}
      <Form submit="Continue" onSubmit={create} beside={<Button onClick={back}>Back</Button>}>
        <NewName value={name} onChange={rename} />
        <Persona value={persona} onChange={rewrite} />
      </Form>
    </Step>
  );
}
