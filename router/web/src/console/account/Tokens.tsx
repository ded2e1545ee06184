import { useState } from "preact/hooks";
import { api, LIST_SECONDS, useLoad } from "../api";
import { type Right, useMe } from "../me";
import { Button } from "../ui/Button";
import { Badge, Card, Item, Loaded, Note, Time } from "../ui/blocks";
import { Copy } from "../ui/Copy";
import { Confirm, Dialog } from "../ui/Dialog";
import { Form } from "../ui/Form";
import { Check, Select, Text, toggled } from "../ui/fields";
import { ICONS } from "../ui/Icon";

const SCOPES: [Right, string][] = [
  ["read", "See agents, profiles, servers and channels."],
  ["edit", "Change drafts, resources, channels and keys, and use the debug chat."],
  ["publish", "Publish and roll back."],
  ["desk", "Read sessions and answer in them."],
  ["chat", "Use what is yours alone, such as personal profiles."],
  ["own", "Manage the team, read the audit log and delete agents."],
];

export function Tokens() {
  const list = useLoad("/api/me/tokens", LIST_SECONDS);
  const [adding, setAdding] = useState(false);
  const add = (
    <Button icon={ICONS.plus} onClick={() => setAdding(true)}>
      New token
    </Button>
  );
  return (
    <Card
      title="Personal tokens"
      lead="For scripts and the command line. A token acts as you, within its scopes."
      actions={add}
    >
      <Loaded from={list}>
        {({ tokens }) => (
          <ul class="list">
            {tokens.map(({ id, hint, label, scopes, used_at, expires_at }) => (
              <Item
                key={id}
                title={
                  <>
                    {label} <code class="muted">…{hint}</code>{" "}
                    {scopes?.map((scope) => (
                      <Badge>{scope}</Badge>
                    ))}
                  </>
                }
                lead={
                  <>
                    {used_at ? (
                      <>
                        Used <Time seconds={used_at} />
                      </>
                    ) : (
                      "Never used"
                    )}
                    {expires_at && (
                      <>
                        {" "}
                        · {expires_at * 1000 < Date.now() ? "expired" : "expires"} <Time seconds={expires_at} />
                      </>
                    )}
                  </>
                }
                actions={
                  <Confirm
                    action="Revoke"
                    subject={`the token ${label}`}
                    onConfirm={() => api.delete(`/api/me/tokens/${id}`).then(list.reload)}
                  >
                    Scripts that use it are refused from their next request on.
                  </Confirm>
                }
              />
            ))}
          </ul>
        )}
      </Loaded>
      {adding && <NewToken reload={list.reload} close={() => setAdding(false)} />}
    </Card>
  );
}

function NewToken({ reload, close }: { reload(): Promise<void>; close(): void }) {
  const { rights } = useMe();
  const [label, setLabel] = useState("");
  const [scopes, setScopes] = useState<Right[]>([]);
  const [days, setDays] = useState("90");
  const [token, setToken] = useState("");
  const create = async () => {
    if (!scopes.length) throw new Error("Choose at least one scope.");
    setToken((await api.post("/api/me/tokens", { label, scopes, days: Number(days) || null })).token);
    await reload();
  };
  return (
    <Dialog title={token ? "Your new token" : "New token"} once={!!token} onClose={close}>
      {token ? (
        <Form submit="Done" onSubmit={close}>
          <Note tone="warn">Copy it now. It is shown only this once.</Note>
          <Copy label="Token" value={token} />
        </Form>
      ) : (
        <Form submit="Create token" onSubmit={create}>
          <Text
            label="Label"
            hint="The audit log shows it beside your name."
            required
            maxLength={100}
            value={label}
            onChange={setLabel}
          />
          <fieldset class="field">
            <legend>Scopes</legend>
            {SCOPES.filter(([scope]) => rights.includes(scope)).map(([scope, hint]) => (
              <Check
                label={scope}
                hint={hint}
                value={scopes.includes(scope)}
                onChange={(on) => setScopes(toggled(scopes, scope, on))}
              />
            ))}
          </fieldset>
          <Select
            label="Expires"
            value={days}
            onChange={setDays}
            options={[
              ["30", "In 30 days"],
              ["90", "In 90 days"],
              ["365", "In a year"],
              ["", "Never"],
            ]}
          />
        </Form>
      )}
    </Dialog>
  );
}
