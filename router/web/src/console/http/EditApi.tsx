import { useState } from "preact/hooks";
import type { Described } from "../../server";
import { path, saveResource } from "../api";
import { Credentials, type Entered, entered, type Key, toSave } from "../servers/Credentials";
import { Dialog } from "../ui/Dialog";
import { Form } from "../ui/Form";
import { NewName, refuseTaken, Text } from "../ui/fields";
import type { HttpApi, Tools } from "./api";
import { Operations } from "./Operations";

interface Props {
  saved?: HttpApi;
  taken: string[];
  done(): Promise<void>;
  close(): void;
}

export function EditApi({ saved, taken, done, close }: Props) {
  const [name, setName] = useState(saved?.name ?? "");
  const [url, setUrl] = useState(saved?.url ?? "");
  const [picked, setPicked] = useState<Tools>({});
  const [credentials, setCredentials] = useState(entered(saved?.credentials));
  const prefill = (described: Described) => {
    setUrl((typed) => typed || described.url);
    setCredentials((typed) => asDescribed(typed, described));
  };
  const save = async () => {
    if (!saved) refuseTaken(name, taken);
    const tools: Tools = { ...saved?.tools };
    for (const [own, tool] of Object.entries(picked)) {
      // No file says these, so a tool that is picked anew keeps them.
      tools[own] = { ...tool, safe: tools[own]?.safe, answer_fields: tools[own]?.answer_fields };
    }
    await saveResource(path`/api/http-apis/${name}`, { url, tools, ...toSave(credentials) }, saved);
    await done();
  };
  return (
    <Dialog title={saved ? `Edit ${name}` : "New HTTP API"} wide onClose={close}>
      <Form submit="Save" onSubmit={save}>
        {!saved && <NewName value={name} onChange={setName} />}
        <Operations taken={Object.keys(saved?.tools ?? {})} onRead={prefill} onPick={setPicked} />
        <Text
          label="URL"
          hint="Each tool's path is added to it."
          placeholder="https://shop.example.com/api"
          required
          value={url}
          onChange={setUrl}
        />
        <Credentials
          takesQuery
          value={credentials}
          onChange={setCredentials}
          stored={saved?.credentials}
          isSameUrl={url.trim().replace(/\/+$/, "") === saved?.url}
        />
      </Form>
    </Dialog>
  );
}

/** Asks for the credentials that a file describes, unless some are stored or have been typed. */
function asDescribed(typed: Entered, described: Described): Entered {
  const { keys, client, usesClient } = typed;
  if (keys.some((key) => key.value || key.wasStored) || (usesClient && client.client_id)) return typed;
  const wanted = (["headers", "query"] as const).flatMap((place) =>
    Object.entries(described[place]).map(([name, scheme]): Key => ({ place, name, scheme, value: "" })),
  );
  const { token_url, scope } = described;
  return {
    keys: wanted.length ? wanted : keys,
    usesClient: Boolean(token_url),
    client: { ...client, token_url, scope },
  };
}
