// The guided form that adds or edits a channel, and then checks it.

import { useEffect, useState } from "preact/hooks";
import type { ChannelCheck } from "../../server";
import { api, explain, path } from "../api";
import { freeName } from "../format";
import { useBaseUrl, useMe } from "../me";
import type { Guide } from "../plugin";
import { fieldsExcept, known, type Values } from "../schema";
import { Button } from "../ui/Button";
import { Fold, Note } from "../ui/blocks";
import { Copy } from "../ui/Copy";
import { Dialog } from "../ui/Dialog";
import { Form } from "../ui/Form";
import { NewName, refuseTaken, Select } from "../ui/fields";
import { SchemaFields } from "../ui/SchemaFields";
import { type Channel, saveChannel, useKinds } from "./channel";

export function check(name: string): Promise<ChannelCheck> {
  return api.post<ChannelCheck>(path`/api/channels/${name}/check`);
}

/** Checks the channel as soon as it is shown. */
function Checked({ name, reload }: { name: string; reload(): Promise<void> }) {
  const [outcome, setOutcome] = useState<Pick<ChannelCheck, "ok" | "detail">>();
  useEffect(() => {
    check(name)
      .then(setOutcome, (error) => setOutcome({ ok: false, detail: explain(error) }))
      .then(reload);
  }, []);
  return outcome ? <Note tone={outcome.ok ? "good" : "bad"}>{outcome.detail}</Note> : <Note>Checking it…</Note>;
}

interface Props {
  guide: Guide;
  channel?: Channel;
  agents: string[];
  taken: string[];
  reload(): Promise<void>;
  close(): void;
}

export function SetUp({ guide, agents, taken, reload, close, ...props }: Props) {
  const schema = useKinds().get(guide.kind) ?? {};
  const [channel, setChannel] = useState(props.channel);
  const [values, setValues] = useState<Values>(known(schema, channel ?? { kind: guide.kind, agent: agents[0] }));
  const [typedName, setName] = useState<string>();
  const { public_url } = useMe();
  const [saved, setSaved] = useState(false);
  const name = channel?.name ?? typedName ?? freeName(`${String(values.agent).slice(0, 48)}-${guide.kind}`, taken);
  const hook = `${useBaseUrl()}/hooks/${name}`;

  const save = async () => {
    if (!channel) refuseTaken(name, taken);
    const answer = await saveChannel(name, values, channel);
    setChannel({ webhook_url: channel?.webhook_url, ...answer });
    setValues(known(schema, answer));
    setSaved(true);
  };
  if (saved && channel) {
    const finish = () => reload().then(close);
    return (
      <Dialog title={`${name} is saved`} wide once={typeof channel.webhook_url === "string"} onClose={finish}>
        <Form submit="Done" onSubmit={finish} beside={<Button onClick={() => setSaved(false)}>Change settings</Button>}>
          {!guide.isLocal && <Checked name={name} reload={reload} />}
          {guide.isLocal && channel.problem && <Note tone="warn">{channel.problem}</Note>}
          {typeof channel.webhook_url === "string" && (
            <Copy
              label={`Paste this webhook URL into ${guide.title}. Copy it now: it is not shown again`}
              value={channel.webhook_url}
            />
          )}
          {guide.Use && <guide.Use channel={channel} hook={hook} />}
        </Form>
      </Dialog>
    );
  }

  const first = [...new Set([...guide.fields, ...(schema.required ?? []), "daily_tokens"])];
  const own = ["kind", "agent", ...(guide.hidden ?? [])];
  const change = (changed: Values) => setValues({ ...values, ...changed });
  const fields = { schema, values, stored: channel?.secrets, hints: guide.hints, onChange: change };
  const steps = guide.steps && (
    <ol class="steps">
      {guide.steps().map((step) => (
        <li>{step}</li>
      ))}
    </ol>
  );
  return (
    <Dialog title={channel ? `Edit ${name}` : `Add a channel: ${guide.title}`} wide onClose={close}>
      <Form submit={guide.isLocal ? "Save" : "Save and check"} onSubmit={save}>
        {guide.needsPublicUrl && !public_url && (
          <Note tone="warn">
            {guide.title} must be able to call this server. Set <code>STELLWERK_PUBLIC_URL</code> to its HTTPS address
            first.
          </Note>
        )}
        {channel && steps ? <Fold title="How to set it up">{steps}</Fold> : steps}
        {agents.length > 1 && (
          <Select label="Agent" options={agents} value={`${values.agent}`} onChange={(agent) => change({ agent })} />
        )}
        {!channel && <NewName value={name} onChange={setName} />}
        <SchemaFields {...fields} names={first.filter((field) => !own.includes(field))} />
        <Fold title="More settings">
          <SchemaFields {...fields} names={fieldsExcept(schema, [...first, ...own])} />
        </Fold>
      </Form>
    </Dialog>
  );
}
