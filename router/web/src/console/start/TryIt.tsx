import type { Agent } from "../../server";
import { Conflict } from "../agent/Conflict";
import { DebugChat } from "../agent/DebugChat";
import { useEditor } from "../agent/editor";
import { Persona } from "../agent/sections/persona";
import { api } from "../api";
import { saveChannel } from "../channels/channel";
import { freeName } from "../format";
import { useLeaveWarning } from "../route";
import { Form } from "../ui/Form";
import { FirstDocuments } from "./FirstDocuments";
import { Step } from "./Step";

export function TryIt({ agent, onDone }: { agent: Agent; onDone(): Promise<void> }) {
  const editor = useEditor(agent);
  useLeaveWarning(editor.unsaved, `/start/agent/${agent.name}`);
  const publish = async () => {
    await editor.save();
    await api.post(`${editor.url}/publish`, {}, { "If-Match": `${editor.agent.revision}` });
    const { channels } = await api.get("/api/channels");
    const name = freeName(
      `${agent.name.slice(0, 54)}-share`,
      channels.map((channel) => channel.name),
    );
    await saveChannel(name, { kind: "share", agent: agent.name });
    await onDone();
  };
  const addBase = (base: string) => {
    editor.change({ knowledge: [...new Set([...editor.draft.knowledge, base])] });
    return editor.save();
  };
  return (
    <Step title="Try it, then publish" lead="This is the draft. Nobody else can reach it until you publish.">
      {editor.theirs && <Conflict editor={editor} theirs={editor.theirs.draft} />}
      <div class="trial">
        <Persona value={editor.draft.persona} onChange={(persona) => editor.change({ persona })} />
        <DebugChat agent={agent.name} save={editor.save} />
      </div>
      <FirstDocuments agent={agent.name} draft={editor.draft} use={addBase} />
      <Form submit="Publish and get a link" onSubmit={publish} />
    </Step>
  );
}
