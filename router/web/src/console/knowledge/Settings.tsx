import { useState } from "preact/hooks";
import { saveResource, useLoad } from "../api";
import { embeds, REHEARSAL, useProfileOptions } from "../profiles/profile";
import { known, useBodySchema } from "../schema";
import { Dialog } from "../ui/Dialog";
import { Form } from "../ui/Form";
import { NewName, refuseTaken, Select, Text } from "../ui/fields";
import { type Base, urlOf } from "./base";

const LOCAL = "@local";

/** Without `base`, it makes a new one. */
export function Settings(props: { base?: Base; taken?: string[]; saved(name: string): unknown; close(): void }) {
  const [base] = useState(props.base); // As it was when the dialog opened.
  const schema = useBodySchema("put", "/api/knowledge/{name}");
  const profiles = useProfileOptions().filter(([name]) => name !== REHEARSAL);
  const [name, setName] = useState(base?.name ?? "");
  const [description, setDescription] = useState(base?.description ?? "");
  const proposed = useLoad("/api/profiles").data?.profiles.find(embeds)?.name;
  const [picked, setModel] = useState(base && (base.local_embeddings ? LOCAL : (base.embedding_profile ?? "")));
  const model = picked ?? proposed ?? "";
  const seeing = useLoad("/api/profiles").data?.profiles.filter(({ inputs }) => inputs.includes("image")) ?? [];
  const [vision, setVision] = useState(base?.vision_profile ?? "");
  const save = async () => {
    refuseTaken(name, props.taken ?? []);
    const embedding = { local_embeddings: model === LOCAL, embedding_profile: (model !== LOCAL && model) || null };
    const chosen = { description, ...embedding, vision_profile: vision || null };
    await saveResource(urlOf(name), { ...known(schema, base ?? {}), ...chosen }, base);
    await props.saved(name);
    props.close();
  };
  return (
    <Dialog title={base ? `Settings of ${name}` : "New knowledge base"} onClose={props.close}>
      <Form submit={base ? "Save" : "Create"} onSubmit={save}>
        {!base && <NewName value={name} onChange={setName} />}
        <Text
          label="Description"
          hint="Optional. It tells the model what it can look up here."
          rows={2}
          maxLength={500}
          value={description}
          onChange={setDescription}
        />
        <Select
          label="Search by meaning"
          hint="Also finds answers that use other words, or another language, than the question. A profile must be that of an embedding model."
          options={[["", "Off: keywords only"], [LOCAL, "With the server's own model"], ...profiles]}
          value={model}
          onChange={setModel}
        />
        <Select
          label="Read scans"
          hint="Sends a PDF's scanned pages to a profile that takes images."
          options={[["", "Off"], ...seeing.map(({ name, model }): [string, string] => [name, `${name} (${model})`])]}
          value={vision}
          onChange={setVision}
        />
      </Form>
    </Dialog>
  );
}
