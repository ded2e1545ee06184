// The first-run path: from nothing to a link at which a published agent answers.
// The address and the server hold how far it has come, so a reload goes on at the same step.

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Agent } from "../../server";
import { path, useLoad } from "../api";
import type { Page } from "../plugin";
import { go } from "../route";
import { ChooseModel } from "../start/ChooseModel";
import { Done } from "../start/Done";
import { TryIt } from "../start/TryIt";
import { WritePersona } from "../start/WritePersona";
import { Loaded, Sheet } from "../ui/blocks";
import "../start/start.css";

const STEPS = ["Model", "Persona", "Try", "Share"] as const;

export default { path: "start", title: "Your first agent", right: "publish", View } satisfies Page;

function View({ rest: [stage, name] }: { rest: string[] }) {
  const [tested, setTested] = useState<{ profile: string; answer?: string }>();
  if (stage === "agent" && name) return <Made key={name} name={name} />;
  if (stage === "profile" && name) {
    return (
      <At step="Persona">
        <WritePersona
          profile={name}
          answer={tested?.profile === name ? tested.answer : undefined}
          back={() => go("/start")}
          onDone={(agent) => go(`/start/agent/${agent.name}`, { replace: true })}
        />
      </At>
    );
  }
  return (
    <At step="Model">
      <ChooseModel
        onDone={(model) => {
          setTested(model);
          go(`/start/profile/${model.profile}`);
        }}
      />
    </At>
  );
}

/** The steps after the agent was made. */
function Made({ name }: { name: string }) {
  const agent = useLoad<Agent>(path`/api/agents/${name}`);
  const list = useLoad("/api/channels");
  const link = list.data?.channels.find((channel) => channel.agent === name && channel.kind === "share");
  return (
    <At step={link ? "Share" : "Try"}>
      <Loaded from={list}>
        {() =>
          link ? (
            <Done channel={link} />
          ) : (
            <Loaded from={agent}>{(found) => <TryIt agent={found} onDone={list.reload} />}</Loaded>
          )
        }
      </Loaded>
    </At>
  );
}

function At({ step, children }: { step: (typeof STEPS)[number]; children: ComponentChildren }) {
  const skip = step !== "Share" && (
    <a class="button quiet" href="#/agents">
      Skip
    </a>
  );
  return (
    <Sheet title="Your first agent" lead="Four steps to a link that anyone can chat at." actions={skip}>
      <ol class="stepper">
        {STEPS.map((title, place) => (
          <li aria-current={title === step ? "step" : undefined} class={place <= STEPS.indexOf(step) ? "reached" : ""}>
            {title}
          </li>
        ))}
      </ol>
      {children}
    </Sheet>
  );
}
