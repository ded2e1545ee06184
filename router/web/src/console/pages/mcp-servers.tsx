import { useState } from "preact/hooks";
import type { Get } from "../../server";
import { api, LIST_SECONDS, path, useLoad } from "../api";
import { count } from "../format";
import type { Page } from "../plugin";
import { EditShared } from "../servers/EditShared";
import type { Server } from "../servers/server";
import { Button } from "../ui/Button";
import { Badge, Empty, Item, Loaded, Note, Sheet } from "../ui/blocks";
import { Confirm, Dialog } from "../ui/Dialog";
import { ICONS } from "../ui/Icon";

export default {
  path: "mcp-servers",
  title: "MCP servers",
  right: "read",
  menu: { group: "Resources", order: 20, icon: ICONS.plug },
  View,
} satisfies Page;

function View() {
  const list = useLoad("/api/mcp-servers", LIST_SECONDS);
  const [editing, edit] = useState<{ server?: Server }>();
  const [toolsOf, showTools] = useState<string>();
  const saved = async (name: string) => {
    await list.reload();
    edit(undefined);
    showTools(name);
  };
  const add = (
    <Button kind="primary" icon={ICONS.plus} onClick={() => edit({})}>
      New server
    </Button>
  );
  return (
    <Sheet
      title="MCP servers"
      lead="Where agents get their tools. Credentials take effect at once, an agent's choice of tools at publish."
      actions={add}
    >
      <Loaded from={list}>
        {({ mcp_servers: servers }) => (
          <>
            {!servers.length && (
              <Empty
                icon={ICONS.plug}
                title="No servers yet"
                lead="Add one by its URL. A server that runs a command is declared in the settings file, and then appears here."
              />
            )}
            <ul class="list">
              {servers.map((server) => (
                <Item
                  key={server.name}
                  icon={ICONS.plug}
                  title={server.name}
                  lead={
                    "command" in server
                      ? "A command, declared in the settings file"
                      : `${server.url}${server.secrets.length ? " · credentials stored" : ""}`
                  }
                  actions={
                    <>
                      <Button label={`Tools of ${server.name}`} onClick={() => showTools(server.name)}>
                        Tools
                      </Button>
                      {"url" in server && (
                        <Button label={`Edit ${server.name}`} onClick={() => edit({ server })}>
                          Edit
                        </Button>
                      )}
                      {"url" in server && (
                        <Confirm
                          action="Delete"
                          subject={`the server ${server.name}`}
                          onConfirm={() => api.delete(path`/api/mcp-servers/${server.name}`).then(list.reload)}
                        >
                          Its stored credentials are deleted too. Versions that used it can no longer be rolled back to.
                        </Confirm>
                      )}
                    </>
                  }
                />
              ))}
            </ul>
            {editing && (
              <EditShared
                {...editing}
                taken={servers.map(({ name }) => name)}
                saved={saved}
                close={() => edit(undefined)}
              />
            )}
            {toolsOf && <Tools server={toolsOf} close={() => showTools(undefined)} />}
          </>
        )}
      </Loaded>
    </Sheet>
  );
}

function Tools({ server, close }: { server: string; close(): void }) {
  const offered = useLoad<Get<"/api/mcp-servers/{name}/tools">>(path`/api/mcp-servers/${server}/tools`);
  return (
    <Dialog title={`Tools of ${server}`} wide onClose={close}>
      <Loaded from={offered}>
        {({ tools }) => (
          <>
            <Note tone="good">
              Connected. It offers {count(tools.length, "tool")}. An agent can call only those that you allow in its
              settings.
            </Note>
            <ul class="list">
              {tools.map(({ name, description, claims_read_only }) => (
                <Item
                  key={name}
                  title={
                    <>
                      <code>{name}</code> {claims_read_only && <Badge>Says it only reads</Badge>}
                    </>
                  }
                  lead={description}
                />
              ))}
            </ul>
          </>
        )}
      </Loaded>
    </Dialog>
  );
}
