import { useState } from "preact/hooks";
import { Refusal } from "../../chat/transport";
import type { Agent, Get, NewArgument, Post } from "../../server";
import { api } from "../api";
import { Rollout } from "../insight/Rollout";
import { Gate } from "../replay/Gate";
import { go } from "../route";
import { Button } from "../ui/Button";
import { Note } from "../ui/blocks";
import { Dialog } from "../ui/Dialog";
import { Form } from "../ui/Form";
import { Text } from "../ui/fields";
import { ICONS } from "../ui/Icon";
import { toast } from "../ui/toast";
import { Diff } from "./Diff";
import type { Editor } from "./editor";

export function Publish({ editor }: { editor: Editor }) {
  // It stands still while it is read, and only this revision can be published.
  const [shown, setShown] = useState<Agent>();
  const [added, setAdded] = useState<NewArgument[]>([]);
  const [note, setNote] = useState("");
  const [percent, setPercent] = useState<string>();
  const [override, setOverride] = useState<string>();
  const close = () => {
    setShown(undefined);
    setOverride(undefined);
  };
  const review = async () => {
    await editor.save();
    setAdded((await api.get<Get<"/api/agents/{name}/new-arguments">>(`${editor.url}/new-arguments`)).arguments);
    await editor.refresh();
    setShown(editor.agent);
  };
  const publish = async ({ revision }: Agent) => {
    try {
      const { version, notice = "" } = await api.post<Post<"/api/agents/{name}/publish">>(
        `${editor.url}/publish`,
        { note, canary_percent: percent && Number(percent), override_checks: override },
        { "If-Match": `${revision}` },
      );
      await editor.refresh();
      toast(
        percent
          ? `Version ${version} goes to ${percent}% of the sessions. ${notice}`.trim()
          : `Version ${version} is live.`,
      );
      if (percent) go(`/agents/${editor.agent.name}/versions`);
      setPercent(undefined);
      setNote("");
      close();
    } catch (error) {
      if (!(error instanceof Refusal && error.code === "draft_changed")) throw error;
      await review();
      throw new Error(
        "Someone else has just changed the draft. The changes above are now up to date: read them again.",
      );
    }
  };
  return (
    <>
      <Button kind="primary" icon={ICONS.publish} onClick={review}>
        Publish
      </Button>
      {shown && (
        <Dialog title={`Publish ${shown.name}`} wide onClose={close}>
          <Problems agent={shown} />
          {!shown.changes.length && !added.length && (
            <p>Version {shown.live_version} is live and matches the draft. There is nothing to publish.</p>
          )}
          {shown.changes.length + added.length > 0 && (
            <Form submit="Publish now" onSubmit={() => publish(shown)} beside={<Button onClick={close}>Cancel</Button>}>
              {added.length > 0 && <NewArguments added={added} />}
              {shown.changes.length > 0 && <Changes agent={shown} />}
              {!shown.problems.length && (
                <Gate key={shown.revision} agent={shown.name} override={override} onOverride={setOverride} />
              )}
              <Rollout agent={shown} percent={percent} onChange={setPercent} />
              <Text
                label="Note"
                hint="Optional. It stands in the version history."
                maxLength={2000}
                value={note}
                onChange={setNote}
              />
            </Form>
          )}
        </Dialog>
      )}
    </>
  );
}

function Changes({ agent }: { agent: Agent }) {
  const first = agent.live_version === null;
  const shown = agent.changes.filter(({ path }) => !first || /^(persona|profile|tools\..*)$/.test(path));
  return (
    <>
      <p class="muted">
        {first
          ? "This becomes version 1. From then on the agent answers on its channels and keys."
          : `These are the changes to version ${agent.live_version}.`}
      </p>
      <Diff differences={shown.map(({ path, live, draft }) => ({ path, before: live, after: draft }))} />
    </>
  );
}

function NewArguments({ added }: { added: NewArgument[] }) {
  return (
    <Note tone="warn">
      Pinned tools have new arguments, and publishing lets the model fill them in. If one can name a customer, pin it
      first.
      <ul>
        {added.map(({ server, tool, path }) => (
          <li>
            {server} › {tool}: <code>{path}</code>
          </li>
        ))}
      </ul>
    </Note>
  );
}

export function Problems({ agent }: { agent: Agent }) {
  if (!agent.problems.length) return null;
  return (
    <Note tone="bad">
      The draft can neither run nor be published:
      <ul>
        {agent.problems.map((problem) => (
          <li>{problem}</li>
        ))}
      </ul>
    </Note>
  );
}
