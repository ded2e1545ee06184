// The first-run path: from nothing to a link at which a published agent answers.

import { useState } from "preact/hooks";
import type { Agent } from "../../server";
import type { Channel } from "../channels/channel";
import type { Page } from "../plugin";
import { ChooseModel } from "../start/ChooseModel";
import { Done } from "../start/Done";
import { TryIt } from "../start/TryIt";
import { WritePersona } from "../start/WritePersona";
import { Sheet } from "../ui/blocks";
import "../start/start.css";

const STEPS = ["Model", "Persona", "Try", "Share"];

export default { path: "start", title: "Your first agent", right: "publish", View } satisfies Page;

function View() {
  const [model, setModel] = useState<{ profile: string; answer?: string }>();
  const [agent, setAgent] = useState<Agent>();
  const [channel, setChannel] = useState<Channel>();
  const step = [model, agent, channel].filter(Boolean).length;
  const skip = (
    <a class="button quiet" href="#/agents">
      Skip
    </a>
  );
  return (
    <Sheet title="Your first agent" lead="Four steps to a link that anyone can chat at." actions={!channel && skip}>
      <ol class="stepper">
        {STEPS.map((title, place) => (
          <li aria-current={place === step ? "step" : undefined} class={place <= step ? "reached" : ""}>
            {title}
          </li>
        ))}
      </ol>
      {!model && <ChooseModel onDone={setModel} />}
      {model && !agent && <WritePersona {...model} back={() => setModel(undefined)} onDone={setAgent} />}
      {agent && !channel && <TryIt agent={agent} onDone={setChannel} />}
      {channel && <Done channel={channel} />}
    </Sheet>
  );
}
