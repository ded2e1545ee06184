import { useEffect, useState } from "preact/hooks";
import { api, explain, path, useLoad } from "../api";
import { useBaseUrl } from "../me";
import type { Page } from "../plugin";
import { go } from "../route";
import { EditOwn } from "../tools/EditOwn";
import { beginSignIn, finishSignIn, type OwnServer, type Source, saveChoices, signInPath } from "../tools/source";
import { ToolChoices } from "../tools/ToolChoices";
import { Button } from "../ui/Button";
import { Badge, Card, Item, Loaded, Note, Sheet } from "../ui/blocks";
import { Copy } from "../ui/Copy";
import { Confirm } from "../ui/Dialog";
import { ICONS } from "../ui/Icon";

const WRENCH = "M14 4a5 5 0 0 0-4.6 7L4 16.5a2 2 0 0 0 3.5 3.5l5.5-5.4A5 5 0 0 0 20 9l-3 3-4-1-1-3 3-4z";

export default {
  path: "tools",
  title: "My tools",
  right: "chat",
  menu: { group: "Resources", order: 96, icon: WRENCH },
  View,
} satisfies Page;

const LEADS = {
  built_in: "Agents, knowledge and sessions, with your own rights",
  organisation: "The organisation's, with its credentials",
  personal: "",
};

function View({ rest: [step, callback] }: { rest: string[] }) {
  const sources = useLoad("/api/me/tool-choices");
  const own = useLoad("/api/me/mcp-servers");
  const [editing, edit] = useState<{ server?: OwnServer }>();
  const [toolsOf, showTools] = useState<string>();
  const [error, setError] = useState("");
  const reload = () => Promise.all([sources.reload(), own.reload()]);
  const connected = async (name?: string) => {
    await reload();
    edit(undefined);
    showTools(name);
  };
  useEffect(() => {
    if (step !== "return" || !callback) return;
    go("/tools", { replace: true });
    finishSignIn(decodeURIComponent(callback)).then(connected, (failure) => setError(explain(failure)));
  }, [step, callback]);

  const mine = own.data?.mcp_servers ?? [];
  const shown = sources.data?.servers.find(({ name }) => name === toolsOf);
  const add = (
    <Button kind="primary" icon={ICONS.plus} onClick={() => edit({})}>
      New server
    </Button>
  );
  return (
    <Sheet
      title="My tools"
      lead="The MCP servers of your chats. A tool that may change something waits for your approval."
      actions={add}
    >
      {error && <Note tone="bad">{error}</Note>}
      <Loaded from={{ ...sources, error: sources.error ?? own.error, reload: () => connected() }}>
        {({ servers }) => (
          <ul class="list">
            {servers.map((source) => {
              const server = mine.find(({ name }) => name === source.name);
              const actions = { reload, edit: () => edit({ server }), showTools: () => showTools(source.name) };
              return <Row key={source.name} source={source} server={server} {...actions} />;
            })}
          </ul>
        )}
      </Loaded>
      <Card
        title="Use Stellwerk from another app"
        lead="Add this address to an MCP client, such as ChatGPT or Claude. It will send you here to allow it. A personal token works too."
      >
        <Copy label="The MCP address" value={`${useBaseUrl()}/mcp`} />
      </Card>
      {editing && (
        <EditOwn {...editing} taken={mine.map(({ name }) => name)} saved={connected} close={() => connected()} />
      )}
      {shown && <ToolChoices source={shown} close={() => connected()} />}
    </Sheet>
  );
}

interface RowProps {
  source: Source;
  server?: OwnServer;
  reload(): unknown;
  edit(): void;
  showTools(): void;
}

function Row({ source, server, reload, edit, showTools }: RowProps) {
  const { name, kind, choices } = source;
  const turn = choices.enabled ? "Switch off" : "Switch on";
  const toggle = () => saveChoices(source, { ...choices, enabled: !choices.enabled });
  return (
    <Item
      icon={kind === "built_in" ? ICONS.agent : ICONS.plug}
      title={
        <>
          {name}
          {!choices.enabled && <Badge>Off</Badge>}
          {server?.signed_in === false && <Badge tone="warn">Not signed in</Badge>}
        </>
      }
      lead={server?.url ?? LEADS[kind]}
      actions={
        <>
          {server?.signed_in === false && (
            <Button kind="primary" label={`Sign in to ${name}`} onClick={() => beginSignIn(name)}>
              Sign in
            </Button>
          )}
          {server?.signed_in && (
            <Button label={`Sign out of ${name}`} onClick={() => api.delete(signInPath(name)).then(reload)}>
              Sign out
            </Button>
          )}
          <Button label={`Tools of ${name}`} onClick={showTools}>
            Tools
          </Button>
          <Button label={`${turn} ${name}`} onClick={() => toggle().then(reload)}>
            {turn}
          </Button>
          {server && (
            <Button label={`Edit ${name}`} onClick={edit}>
              Edit
            </Button>
          )}
          {server && (
            <Confirm
              action="Delete"
              subject={`the server ${name}`}
              onConfirm={() => api.delete(path`/api/me/mcp-servers/${name}`).then(reload)}
            >
              Its credentials are deleted too, and its apps in your chats can no longer be shown.
            </Confirm>
          )}
        </>
      }
    />
  );
}
