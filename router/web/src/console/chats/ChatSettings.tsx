// What can be done with a chat as a whole.

import { useState } from "preact/hooks";
import { api } from "../api";
import { BOX } from "../archives/ArchivedBar";
import { Button } from "../ui/Button";
import { Confirm, Dialog } from "../ui/Dialog";
import { Form } from "../ui/Form";
import { Choices, Text } from "../ui/fields";
import { toast } from "../ui/toast";
import type { HostedChat } from "./chat";

const SLIDERS = "M4 8h9M17 8h3M4 16h3M11 16h9M15 5.5v5M9 13.5v5";
const MODES = [
  { value: "QUEUE", title: "Waits", text: "It gets a reply of its own afterwards." },
  { value: "APPEND", title: "Joins in", text: "The running reply takes it into account." },
] as const;

interface Props {
  chat: HostedChat;
  url: string;
  onChanged(): unknown;
  onDeleted(): void;
}

export function ChatSettings(props: Props) {
  const { chat, url, onChanged, onDeleted } = props;
  const [isOpen, setOpen] = useState(false);
  async function archive() {
    await api.post(`${url}/archive`);
    await onChanged();
    toast("Chat archived.");
  }
  return (
    <>
      {chat.state !== "archived" && (
        <>
          <Button kind="quiet" icon={SLIDERS} label="Rename, export and settings" onClick={() => setOpen(true)} />
          <Button kind="quiet" icon={BOX} label="Archive" onClick={archive} />
        </>
      )}
      <Confirm action="Delete" subject="this chat" onConfirm={() => api.delete(url).then(onDeleted)}>
        Its messages, tool results and attachments are deleted for good.
      </Confirm>
      {isOpen && <Edit {...props} close={() => setOpen(false)} />}
    </>
  );
}

function Edit({ chat, url, onChanged, close }: Props & { close(): void }) {
  const [title, setTitle] = useState(chat.title);
  const [mode, setMode] = useState(chat.message_mode);
  const [session, setSession] = useState(chat.session_id ?? "");
  async function save() {
    await api.put(url, { title: title.trim(), message_mode: mode, session_id: session.trim() || null });
    await onChanged();
    close();
  }
  return (
    <Dialog title="This chat" onClose={close}>
      <Form submit="Save" onSubmit={save}>
        <Text label="Title" maxLength={200} value={title} onChange={setTitle} />
        <Choices<typeof mode> label="A message during a reply" choices={[...MODES]} value={mode} onChange={setMode} />
        <Text
          label="Attached session"
          hint="The id of a session, here or on a connected server. Tools and the workspace use it by default."
          maxLength={200}
          value={session}
          onChange={setSession}
        />
        <div class="row">
          <a class="button" href={`${url}/export`} download>
            Export as Markdown
          </a>
          <a class="button" href={`${url}/export?format=json`} download>
            Export as JSON
          </a>
        </div>
      </Form>
    </Dialog>
  );
}
