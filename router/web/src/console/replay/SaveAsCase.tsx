import { useState } from "preact/hooks";
import type { Message } from "../../chat/transport";
import type { Case } from "../../server";
import { api, path } from "../api";
import { useMe } from "../me";
import { Button } from "../ui/Button";
import { toast } from "../ui/toast";
import { EditCase } from "./EditCase";
import { CASE_SAVED, FLASK } from "./replay";

interface Props {
  agent: string;
  session: string;
  /** The id of a reply, or of a contact's message. */
  message: string;
  /** For the line below a message, where it is only an icon. */
  small?: boolean;
}

/** Below a reply or, where the agent gave none, below the contact's message. */
export function SaveTurn({ message, ...rest }: { agent: string; session: string; message: Message }) {
  const { role, receipt } = message;
  if (role !== "assistant" && receipt?.status !== "failed" && receipt?.status !== "with_staff") return null;
  return <SaveAsCase {...rest} message={receipt?.id ?? message.id} small />;
}

/** One click saves the turn. The button then leads to the case's expectations. */
export function SaveAsCase({ agent, session, message, small }: Props) {
  const [saved, setSaved] = useState<Case>();
  const [editing, setEditing] = useState<Case>();
  if (!useMe().rights.includes("edit")) return null;
  const url = path`/api/agents/${agent}/cases`;
  const save = async () => {
    const made = await api.post<Case>(url, { session_id: session, message_id: message });
    setSaved(made);
    toast(`Saved as ${made.name}, among the agent's checks.`);
    dispatchEvent(new Event(CASE_SAVED));
  };
  const edit = async () => setEditing(await api.get<Case>(`${url}/${saved?.name}`));
  return (
    <div class={small ? "save-as-case" : ""}>
      {small && !saved ? (
        <Button kind="quiet" icon={FLASK} label="Save as a case" onClick={save} />
      ) : (
        <Button kind={small ? "quiet" : undefined} onClick={saved ? edit : save}>
          {saved ? "Set expectations" : "Save as a case"}
        </Button>
      )}
      {editing && <EditCase agent={agent} old={editing} onClose={() => setEditing(undefined)} />}
    </div>
  );
}
