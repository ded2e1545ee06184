// What can be done with a chat as a whole.

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { api } from "../api";
import { BOX } from "../archives/ArchivedBar";
import { Button } from "../ui/Button";
import { Confirm, Dialog } from "../ui/Dialog";
import { Form } from "../ui/Form";
import { Choices, Text } from "../ui/fields";
import { toast } from "../ui/toast";
import type { HostedChat, Settings } from "./chat";

const SLIDERS = "M4 8h9M17 8h3M4 16h3M11 16h9M15 5.5v5M9 13.5v5";
const MODES = [
  { value: "QUEUE", title: "Waits", text: "It gets a reply of its own afterwards." },
  { value: "APPEND", title: "Joins in", text: "The running reply takes it into account." },
] as const;

interface Props {
  chat: HostedChat;
  url: string;
  configure(settings: Settings): Promise<unknown>;
  onChanged(): unknown;
  onDeleted(): void;
}

type Edited = Pick<HostedChat, "title" | "message_mode" | "session_id">;

/** Starts a chat before its first message, so that a session can be attached first. */
export function NewChatSettings({ start }: { start(settings: Settings): Promise<unknown> }) {
  const [isOpen, setOpen] = useState(false);
  const settings: Edited = { title: "", message_mode: "QUEUE", session_id: null };
  return (
    <>
      <Button kind="quiet" icon={SLIDERS} label="Settings" onClick={() => setOpen(true)} />
      {isOpen && <Edit settings={settings} save={start} close={() => setOpen(false)} />}
    </>
  );
}

export function ChatSettings({ chat, url, configure, onChanged, onDeleted }: Props) {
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
      {isOpen && (
        <Edit settings={chat} save={configure} close={() => setOpen(false)}>
          <div class="row">
            <a class="button" href={`${url}/export`} download>
              Export as Markdown
            </a>
            <a class="button" href={`${url}/export?format=json`} download>
              Export as JSON
            </a>
          </div>
        </Edit>
      )}
    </>
  );
}

interface EditProps {
  settings: Edited;
  save(settings: Settings): Promise<unknown>;
  close(): void;
  children?: ComponentChildren;
}

function Edit({ settings, save, close, children }: EditProps) {
  const [title, setTitle] = useState(settings.title);
  const [mode, setMode] = useState(settings.message_mode);
  const [session, setSession] = useState(settings.session_id ?? "");
  const [opened] = useState(settings);
  // Only what was changed here is sent, since another tab or the first message may have changed the rest.
  const submit = () => {
    const edited: Edited = { title: title.trim(), message_mode: mode, session_id: session.trim() || null };
    const changed = Object.entries(edited).filter(([name, value]) => value !== opened[name as keyof Edited]);
    return save(Object.fromEntries(changed)).then(close);
  };
  return (
    <Dialog title="This chat" onClose={close}>
      <Form submit="Save" onSubmit={submit}>
        <Text label="Title" maxLength={200} value={title} onChange={setTitle} />
        <Choices<typeof mode> label="A message during a reply" choices={[...MODES]} value={mode} onChange={setMode} />
        <Text
          label="Attached session"
          hint="The id of a session, here or on a connected server. Tools and the workspace use it by default."
          maxLength={200}
          value={session}
          onChange={setSession}
        />
        {children}
      </Form>
    </Dialog>
  );
}
