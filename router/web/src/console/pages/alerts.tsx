import { useState } from "preact/hooks";
import type { Get } from "../../server";
import { api, path, saveResource, useLoad } from "../api";
import type { Page } from "../plugin";
import { Button } from "../ui/Button";
import { Badge, Empty, Item, Loaded, Note, Sheet } from "../ui/blocks";
import { Copy } from "../ui/Copy";
import { Confirm, Dialog } from "../ui/Dialog";
import { Form } from "../ui/Form";
import { Check, NewName, refuseTaken, Select, Text, toggled } from "../ui/fields";
import { ICONS } from "../ui/Icon";

const BELL = "M6 16v-5a6 6 0 0 1 12 0v5l1.5 2h-15zM10 21h4";

const KINDS = {
  waiting: "A contact is waiting",
  follow_up: "A contact needs a follow-up, or a reply has failed",
  channel: "A channel is broken, or a model cuts prompts",
  budget: "A budget is nearly spent",
  canary: "A canary has withdrawn itself",
  disk: "The disk is nearly full",
  action: "An action waits for approval, or its outcome is unknown",
};

type Target = Get<"/api/alerts/{name}">;

export default {
  path: "alerts",
  title: "Alerts",
  right: "read",
  menu: { group: "Organisation", order: 15, icon: BELL },
  View,
} satisfies Page;

function View() {
  const list = useLoad("/api/alerts", 3);
  const [editing, edit] = useState<{ target?: Target }>();
  const [secret, setSecret] = useState<string>();
  const saved = async (generated?: string) => {
    await list.reload();
    edit(undefined);
    setSecret(generated);
  };
  const add = (
    <Button kind="primary" icon={ICONS.plus} onClick={() => edit({})}>
      New target
    </Button>
  );
  return (
    <Sheet
      title="Alerts"
      lead="Where the team hears that it is needed. An alert holds nothing of the contact."
      actions={add}
    >
      <Loaded from={list}>
        {({ alerts }) => (
          <>
            {!alerts.length && (
              <Empty
                icon={BELL}
                title="Alerts go nowhere yet"
                lead="Send them to a chat on Slack or Telegram, or to a webhook."
              />
            )}
            <ul class="list">
              {alerts.map((target) => (
                <Row key={target.name} target={target} edit={() => edit({ target })} reload={list.reload} />
              ))}
            </ul>
            {editing && (
              <Edit {...editing} taken={alerts.map(({ name }) => name)} saved={saved} close={() => edit(undefined)} />
            )}
          </>
        )}
      </Loaded>
      {secret && (
        <Dialog title="The webhook's secret" once onClose={() => setSecret(undefined)}>
          <Form submit="Done" onSubmit={() => setSecret(undefined)}>
            <p>Requests are signed with it, as Standard Webhooks describes. It is not shown again.</p>
            <Copy label="Secret" value={secret} />
          </Form>
        </Dialog>
      )}
    </Sheet>
  );
}

function Row({
  target: { name, channel, chat, delivery, problem },
  edit,
  reload,
}: {
  target: Target;
  edit(): void;
  reload(): unknown;
}) {
  const url = path`/api/alerts/${name}`;
  return (
    <Item
      icon={BELL}
      title={
        <>
          {name} {!problem && delivery?.status === "sent" && <Badge tone="good">Last alert delivered</Badge>}
        </>
      }
      lead={channel ? `Chat ${chat}, through ${channel}` : "A webhook"}
      actions={
        <>
          <Button label={`Test ${name}`} onClick={() => api.post(`${url}/test`).then(reload)}>
            Test
          </Button>
          <Button label={`Edit ${name}`} onClick={edit}>
            Edit
          </Button>
          <Confirm action="Delete" subject={`the target ${name}`} onConfirm={() => api.delete(url).then(reload)}>
            It gets no more alerts.
          </Confirm>
        </>
      }
    >
      {problem && <Note tone="bad">{problem}</Note>}
      {!problem && delivery?.error && <Note tone="bad">The last alert has not arrived. {delivery.error}</Note>}
    </Item>
  );
}

interface EditProps {
  target?: Target;
  taken: string[];
  saved(secret?: string): Promise<void>;
  close(): void;
}

function Edit({ target, taken, saved, close }: EditProps) {
  const channels = useLoad("/api/channels").data?.channels ?? [];
  const bots = channels.filter(({ kind }) => kind === "telegram" || kind === "slack");
  const [name, setName] = useState(target?.name ?? "");
  const [channel, setChannel] = useState(target?.channel ?? "");
  const [chat, setChat] = useState(target?.chat ?? "");
  const [url, setUrl] = useState("");
  const [kinds, setKinds] = useState(target?.kinds ?? Object.keys(KINDS));
  const hasUrl = target && !target.channel;
  const save = async () => {
    if (!target) refuseTaken(name, taken);
    if (!kinds.length) throw new Error("Choose at least one kind of alert.");
    const place = channel ? { channel, chat } : { url: url.trim() || undefined };
    const body = { ...place, kinds, agents: target?.agents };
    await saved((await saveResource<{ secret?: string }>(path`/api/alerts/${name}`, body, target)).secret);
  };
  return (
    <Dialog title={target ? `Edit ${name}` : "New alert target"} onClose={close}>
      <Form submit="Save" onSubmit={save}>
        {!target && <NewName value={name} onChange={setName} />}
        <Select
          label="Send to"
          options={[["", "A webhook"], ...bots.map(({ name }) => [name, `A chat, through ${name}`] as const)]}
          value={channel}
          onChange={setChannel}
        />
        {channel ? (
          <Text
            label="Chat ID"
            hint="Such as -1001234567890 on Telegram, or C0123ABCD on Slack. The bot must be in that chat."
            required
            value={chat}
            onChange={setChat}
          />
        ) : (
          <Text
            label="URL"
            hint={hasUrl ? "Leave it empty to keep the stored one." : "It is stored encrypted, and never shown again."}
            required={!hasUrl}
            value={url}
            onChange={setUrl}
          />
        )}
        {Object.entries(KINDS).map(([kind, label]) => (
          <Check label={label} value={kinds.includes(kind)} onChange={(on) => setKinds(toggled(kinds, kind, on))} />
        ))}
      </Form>
    </Dialog>
  );
}
