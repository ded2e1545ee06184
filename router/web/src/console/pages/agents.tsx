import { useRef, useState } from "preact/hooks";
import type { Agent } from "../../server";
import { AgentPage } from "../agent/AgentPage";
import { createAgent } from "../agent/editor";
import { ForAgents } from "../agent/ForAgents";
import { Status } from "../agent/Status";
import { path, useLoad } from "../api";
import type { Page } from "../plugin";
import { useProfileOptions } from "../profiles/profile";
import { go } from "../route";
import { Button } from "../ui/Button";
import { Loaded, Sheet, Time } from "../ui/blocks";
import { Dialog } from "../ui/Dialog";
import { Form } from "../ui/Form";
import { NewName, Select } from "../ui/fields";
import { ICONS, Icon } from "../ui/Icon";

export default {
  path: "agents",
  title: "Agents",
  right: "read",
  menu: { group: "Work", order: 10, icon: ICONS.agent },
  View: ({ rest: [name, tab] }) => (name ? <One key={name} name={name} tab={tab} /> : <All />),
} satisfies Page;

function One({ name, tab }: { name: string; tab?: string }) {
  const agent = useLoad<Agent>(path`/api/agents/${name}`);
  const first = useRef(agent.data);
  first.current ??= agent.data; // From then on the editor reads it, and keeps its edits even if it is deleted.
  return first.current ? <AgentPage agent={first.current} tab={tab} /> : <Loaded from={agent}>{() => null}</Loaded>;
}

function All() {
  const [adding, setAdding] = useState(false);
  const add = (
    <Button kind="primary" icon={ICONS.plus} onClick={() => setAdding(true)}>
      New agent
    </Button>
  );
  return (
    <Sheet title="Agents" lead="You edit the draft. Customers get the version that you published." actions={add}>
      <ForAgents>
        {(agents) => (
          <div class="cards">
            {agents.map((agent) => (
              <a key={agent.name} class="card stack" href={`#/agents/${agent.name}`}>
                <div class="row">
                  <span class="tile">
                    <Icon path={ICONS.agent} />
                  </span>
                  <div class="item-text">
                    <h2 class="clipped" title={agent.name}>
                      {agent.name}
                    </h2>
                    <p class="muted small">
                      {agent.draft.profile} · saved <Time seconds={agent.updated_at} />
                    </p>
                  </div>
                </div>
                <p class="muted clamped">{agent.draft.persona.slice(0, 300) || "No persona yet."}</p>
                <div class="row">
                  <Status agent={agent} />
                </div>
              </a>
            ))}
          </div>
        )}
      </ForAgents>
      {adding && <NewAgent close={() => setAdding(false)} />}
    </Sheet>
  );
}

function NewAgent({ close }: { close(): void }) {
  const options = useProfileOptions();
  const [name, setName] = useState("");
  const [chosen, choose] = useState<string>();
  const profile = chosen ?? options[0]?.[0] ?? "";
  const create = async () => {
    await createAgent(name, { profile, persona: "" });
    go(`/agents/${name}`);
  };
  return (
    <Dialog title="New agent" onClose={close}>
      <Form submit="Create" onSubmit={create}>
        <NewName value={name} onChange={setName} />
        <Select label="Profile" hint="The model that answers." options={options} value={profile} onChange={choose} />
      </Form>
    </Dialog>
  );
}
