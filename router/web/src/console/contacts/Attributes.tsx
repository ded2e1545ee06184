import { useState } from "preact/hooks";
import { api, path, useLoad } from "../api";
import { inWords } from "../format";
import { useMe } from "../me";
import { Button } from "../ui/Button";
import { Badge, Card, Loaded } from "../ui/blocks";
import { Dialog } from "../ui/Dialog";
import { Form } from "../ui/Form";
import type { ContactProps, Value } from "./contact";
import { ValueField } from "./ValueField";

export function Attributes({ contact, reload }: ContactProps) {
  const [editing, setEditing] = useState(false);
  const values = Object.entries(contact.attributes);
  const edit = (
    <Button label="Edit attributes" onClick={() => setEditing(true)}>
      Edit
    </Button>
  );
  return (
    <Card title="Attributes" actions={edit}>
      {values.length ? (
        <dl class="facts">
          {values.map(([name, { value, verified }]) => (
            <div key={name}>
              <dt class="muted small">{inWords(name)}</dt>
              <dd>
                {typeof value === "boolean" ? (value ? "Yes" : "No") : value}{" "}
                {verified ? <Badge tone="good">Verified</Badge> : <Badge tone="warn">Their word</Badge>}
              </dd>
            </div>
          ))}
        </dl>
      ) : (
        <p class="muted">Nothing is known yet.</p>
      )}
      {editing && <Edit contact={contact} reload={reload} close={() => setEditing(false)} />}
    </Card>
  );
}

function Edit({ contact, reload, close }: ContactProps & { close(): void }) {
  const defined = useLoad("/api/attributes");
  const mayPin = useMe().rights.includes("edit");
  // Only what was touched is sent, or saving would vouch for all the rest.
  const [changed, setChanged] = useState<Record<string, Value | null>>({});
  const save = async () => {
    await api.put(path`/api/contacts/${contact.id}/attributes`, changed);
    await reload();
    close();
  };
  return (
    <Dialog title="Edit attributes" onClose={close}>
      <Loaded from={defined}>
        {({ attributes, pinned }) =>
          Object.keys(attributes).length ? (
            <Form submit="Save" onSubmit={save}>
              <p class="muted">What you change counts as verified, and the agent knows it at once.</p>
              {Object.entries(attributes).map(([name, definition]) =>
                pinned.includes(name) && !mayPin ? (
                  <p key={name} class="muted">
                    {inWords(name)} decides whose data the tools use, so only an editor can change it.
                  </p>
                ) : (
                  <ValueField
                    key={name}
                    label={inWords(name)}
                    hint={
                      pinned.includes(name) && contact.attributes[name]?.source === "desk"
                        ? "No tool uses this value, since it was set without the right to edit. Enter it again if it is right."
                        : definition.description
                    }
                    definition={definition}
                    value={(Object.hasOwn(changed, name) ? changed[name] : contact.attributes[name]?.value) ?? null}
                    onChange={(value) => setChanged({ ...changed, [name]: value })}
                  />
                ),
              )}
            </Form>
          ) : (
            <p>No agent defines an attribute yet. An editor can add some in the agent's settings.</p>
          )
        }
      </Loaded>
    </Dialog>
  );
}
