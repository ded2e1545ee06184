import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { path, saveResource } from "../api";
import type { Values } from "../schema";
import { Dialog } from "../ui/Dialog";
import { Form } from "../ui/Form";
import { NewName, refuseTaken, Text } from "../ui/fields";
import type { Server } from "./server";

export interface EditProps<S> {
  /** Left out for a new one. */
  server?: S;
  taken: string[];
  saved(name: string): unknown;
  close(): void;
}

interface Props<S> extends Omit<EditProps<S>, "saved"> {
  /** Where such servers are, in the admin API. */
  root: string;
  /** The fields to save beside the URL. */
  credentials(): Values;
  connect(saved: S): unknown;
  /** The inputs for those fields. The stored credentials can stay only at the same URL. */
  children(isSameUrl: boolean): ComponentChildren;
}

/** Adds or edits an MCP server, the organisation's or one's own. */
export function ServerDialog<S extends Pick<Server, "name" | "url" | "updated_at">>({
  root,
  server,
  taken,
  credentials,
  connect,
  close,
  children,
}: Props<S>) {
  const [name, setName] = useState(server?.name ?? "");
  const [url, setUrl] = useState(server?.url ?? "");
  // Where saving works and connecting fails, the next try is an edit of what was saved.
  const [latest, setLatest] = useState(server);
  const isSameUrl = url.trim() === server?.url;

  const save = async () => {
    const seen = latest?.name === name ? latest : undefined;
    if (!seen) refuseTaken(name, taken);
    const saved = await saveResource<S>(root + path`/${name}`, { url: url.trim(), ...credentials() }, seen);
    setLatest(saved);
    await connect(saved);
  };

  return (
    <Dialog title={server ? `Edit ${name}` : "New MCP server"} onClose={close}>
      <Form submit="Save and connect" onSubmit={save}>
        {!server && <NewName value={name} onChange={setName} />}
        <Text
          label="URL"
          hint="Its Streamable HTTP endpoint."
          placeholder="https://tools.example.com/mcp"
          required
          value={url}
          onChange={setUrl}
        />
        {children(isSameUrl)}
      </Form>
    </Dialog>
  );
}
