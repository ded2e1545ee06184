import { useState } from "preact/hooks";
import type { Agent, Key, KeyList, NewKey } from "../../server";
import { api, LIST_SECONDS, path, useLoad } from "../api";
import { compact } from "../format";
import { useBaseUrl } from "../me";
import { fieldsExcept, useBodySchema, type Values } from "../schema";
import { Button } from "../ui/Button";
import { Card, Effect, Fold, Item, Loaded, Note, Time } from "../ui/blocks";
import { Copy } from "../ui/Copy";
import { Confirm, Dialog } from "../ui/Dialog";
import { Form } from "../ui/Form";
import { ICONS } from "../ui/Icon";
import { SchemaFields } from "../ui/SchemaFields";

/** One agent's API keys. */
export function Keys({ agent, title }: { agent: Agent; title: string }) {
  const url = path`/api/agents/${agent.name}/keys`;
  const list = useLoad<KeyList>(url, LIST_SECONDS);
  const [adding, setAdding] = useState(false);
  const add = (
    <Button icon={ICONS.plus} label={`New key for ${agent.name}`} onClick={() => setAdding(true)}>
      New key
    </Button>
  );
  return (
    <Card title={title} lead={<Effect when="now" />} actions={add}>
      {!agent.live_version && <Note tone="warn">{agent.name} is not published, so its keys get no answers yet.</Note>}
      <Loaded from={list}>
        {({ keys }) => (
          <>
            {!keys.length && (
              <p class="muted">
                No keys yet. With one, your own program or any OpenAI client can talk to the live version.
              </p>
            )}
            <ul class="list">
              {keys.map((key) => (
                <Item
                  key={key.id}
                  title={
                    <>
                      {key.label || "Key"} <code class="muted">…{key.hint}</code>
                    </>
                  }
                  lead={
                    <>
                      Made <Time seconds={key.created_at} />
                      {limits(key)}
                    </>
                  }
                  actions={
                    <Confirm
                      action="Revoke"
                      subject={`the key …${key.hint}`}
                      onConfirm={() => api.delete(`${url}/${key.id}`).then(list.reload)}
                    >
                      Programs that use it are refused from their next request on.
                    </Confirm>
                  }
                />
              ))}
            </ul>
          </>
        )}
      </Loaded>
      {adding && <Add url={url} reload={list.reload} close={() => setAdding(false)} />}
    </Card>
  );
}

function limits({ messages_per_minute, daily_tokens, webhook_url }: Key): string {
  const all = [
    messages_per_minute && `${messages_per_minute} messages a minute`,
    daily_tokens && `${compact(daily_tokens)} tokens a day`,
    webhook_url,
  ];
  return all.map((text) => (text ? ` · ${text}` : "")).join("");
}

function Add({ url, reload, close }: { url: string; reload(): Promise<void>; close(): void }) {
  const schema = useBodySchema("post", "/api/agents/{name}/keys");
  const base = useBaseUrl();
  const [values, setValues] = useState<Values>({});
  const [made, setMade] = useState<NewKey>();
  const fields = { schema, values, onChange: (changed: Values) => setValues({ ...values, ...changed }) };
  return (
    <Dialog title={made ? "Your new key" : "New key"} wide={!!made} once={!!made} onClose={close}>
      {made ? (
        <Form submit="Done" onSubmit={close}>
          <Note tone="warn">Copy it now. It is shown only this once.</Note>
          <Copy label="Key" value={made.key} />
          {made.webhook_secret && <Copy label="Webhook secret" value={made.webhook_secret} />}
          <Copy
            label="A first message"
            value={`curl ${base}/v1/sessions/first/messages \\\n  -H 'Authorization: Bearer ${made.key}' \\\n  -H 'Content-Type: application/json' -d '{"text": "Hello"}'`}
          />
          <Copy label="Base URL for OpenAI clients" value={`${base}/v1`} />
        </Form>
      ) : (
        <Form submit="Create key" onSubmit={() => api.post<NewKey>(url, values).then(setMade).then(reload)}>
          <SchemaFields {...fields} names={["label"]} />
          <Fold title="Limits and webhook">
            <SchemaFields {...fields} names={fieldsExcept(schema, ["label"])} />
          </Fold>
        </Form>
      )}
    </Dialog>
  );
}
