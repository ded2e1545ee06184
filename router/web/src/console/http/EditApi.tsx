import { useState } from "preact/hooks";
import type { Described } from "../../server";
import { path, saveResource } from "../api";
import { Note } from "../ui/blocks";
import { Dialog } from "../ui/Dialog";
import { Form } from "../ui/Form";
import { Check, NewName, refuseTaken, Select, Text } from "../ui/fields";
import type { HttpApi, Tools } from "./api";
import { Operations } from "./Operations";

const PLACES = [
  ["headers", "In a header"],
  ["query", "In the query"],
] as const;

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
  const [key, setKey] = useState({ place: "headers", name: "Authorization", value: "" });
  const [scheme, setScheme] = useState("Bearer ");
  const [keep, setKeep] = useState(true);
  const hasKey = Boolean(saved?.secrets.length);
  const canKeep = hasKey && url === saved?.url;
  const prefill = ({ url: described, headers, query }: Described) => {
    setUrl((entered) => entered || described);
    const place = Object.keys(query).length ? "query" : "headers";
    const [first] = Object.entries({ ...query, ...headers });
    if (!first) return;
    setKey((entered) => (entered.value ? entered : { place, name: first[0], value: "" }));
    setScheme(first[1]);
  };
  const save = async () => {
    if (!saved) refuseTaken(name, taken);
    const route = path`/api/http-apis/${name}`;
    const tools = { ...saved?.tools, ...picked };
    const entered = { headers: null, query: null, [key.place]: key.value ? { [key.name.trim()]: key.value } : null };
    await saveResource(route, { url, tools, ...(!(canKeep && keep) && entered) }, saved);
    await done();
  };
  const example = key.name === "Authorization" && scheme ? `The whole value, such as “${scheme}…”. ` : "";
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
        {canKeep && <Check label="Keep the stored credential" value={keep} onChange={setKeep} />}
        {hasKey && !canKeep && <Note tone="warn">The credential does not follow to another URL. Enter it again.</Note>}
        {!(canKeep && keep) && (
          <>
            <div class="columns">
              <Select
                label="The credential goes"
                options={PLACES}
                value={key.place}
                onChange={(place) => setKey({ ...key, place })}
              />
              <Text label="Under the name" required value={key.name} onChange={(name) => setKey({ ...key, name })} />
            </div>
            <Text
              label="Credential"
              type="password"
              autocomplete="new-password"
              hint={`Optional. ${example}It is stored encrypted, and never shown again.`}
              value={key.value}
              onChange={(value) => setKey({ ...key, value })}
            />
          </>
        )}
      </Form>
    </Dialog>
  );
}
