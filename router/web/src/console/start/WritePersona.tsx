import { useState } from "preact/hooks";
import type { Agent } from "../../server";
import { createAgent } from "../agent/editor";
import { Persona } from "../agent/sections/persona";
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
  const [name, setName] = useState("assistant");
  const [persona, setPersona] = useState(EXAMPLE);
  return (
    <Step
      title="Write a persona"
      lead="Tell the agent what you would tell a new colleague. You can change it at any time."
    >
      {answer !== undefined && <Note tone="good">The model works. It answered: “{answer}”</Note>}
      <Form
        submit="Continue"
        onSubmit={() => createAgent(name, { profile, persona }).then(onDone)}
        beside={<Button onClick={back}>Back</Button>}
      >
        <NewName value={name} onChange={setName} />
        <Persona value={persona} onChange={setPersona} />
      </Form>
    </Step>
  );
}
