import { useState } from "preact/hooks";
import { api, path, saveResource, useLoad } from "../api";
import { count } from "../format";
import type { Page } from "../plugin";
import { known, useBodySchema } from "../schema";
import type { Server, Tool } from "../servers/server";
import { Button } from "../ui/Button";
import { Badge, Empty, Item, Loaded, Note, Sheet } from "../ui/blocks";
import { Confirm, Dialog } from "../ui/Dialog";
import { Form } from "../ui/Form";
import { Check, NewName, refuseTaken, Text } from "../ui/fields";
import { ICONS } from "../ui/Icon";

export default {
  path: "mcp-servers",
  title: "MCP servers",
  right: "read",
  menu: { group: "Resources", order: 20, icon: ICONS.plug },
  View,
} satisfies Page;

function View() {
  const list = useLoad<{ mcp_servers: Server[] }>("/api/mcp-servers");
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
              {servers.map(({ name, url, command, secrets }, place) => (
                <Item
                  key={name}
                  icon={ICONS.plug}
                  title={name}
                  lead={
                    command
                      ? "A command, declared in the settings file"
                      : `${url}${secrets?.length ? " · headers stored" : ""}`
                  }
                  actions={
                    <>
                      <Button label={`Tools of ${name}`} onClick={() => showTools(name)}>
                        Tools
                      </Button>
                      {!command && (
                        <Button label={`Edit ${name}`} onClick={() => edit({ server: servers[place] })}>
                          Edit
                        </Button>
                      )}
                      {!command && (
                        <Confirm
                          action="Delete"
                          subject={`the server ${name}`}
                          onConfirm={() => api.delete(path`/api/mcp-servers/${name}`).then(list.reload)}
                        >
                          Its stored headers are deleted too. Versions that used it can no longer be rolled back to.
                        </Confirm>
                      )}
                    </>
                  }
                />
              ))}
            </ul>
            {editing && (
              <Edit {...editing} taken={servers.map(({ name }) => name)} saved={saved} close={() => edit(undefined)} />
            )}
            {toolsOf && <Tools server={toolsOf} close={() => showTools(undefined)} />}
          </>
        )}
      </Loaded>
    </Sheet>
  );
}

function Tools({ server, close }: { server: string; close(): void }) {
  const offered = useLoad<{ tools: Tool[] }>(path`/api/mcp-servers/${server}/tools`);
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

function Edit({
  server,
  taken,
  saved,
  close,
}: {
  server?: Server;
  taken: string[];
  saved(name: string): void;
  close(): void;
}) {
  const schema = useBodySchema("put", "/api/mcp-servers/{name}");
  const [name, setName] = useState(server?.name ?? "");
  const [url, setUrl] = useState(server?.url ?? "");
  const [lines, setLines] = useState("");
  const [keep, setKeep] = useState(true);
  const hasHeaders = Boolean(server?.secrets?.length);
  const canKeep = hasHeaders && url === server?.url;
  const save = async () => {
    if (!server) refuseTaken(name, taken);
    const headers = canKeep && keep ? undefined : parseHeaders(lines);
    const values = { ...known(schema, server ?? {}), url: url.trim(), headers };
    await saveResource(path`/api/mcp-servers/${name}`, values, server);
    await saved(name);
  };
  return (
    <Dialog title={server ? `Edit ${name}` : "New MCP server"} onClose={close}>
      <Form submit="Save and connect" onSubmit={save}>
        {!server && <NewName value={name} onChange={setName} />}
        <Text
          label="URL"
          hint="Its Streamable HTTP endpoint."
          placeholder="https://tools.example.com/mcp"
          required
          value={url}
          onChange={setUrl}
        />
        {canKeep && <Check label="Keep the stored headers" value={keep} onChange={setKeep} />}
        {hasHeaders && !canKeep && (
          <Note tone="warn">The stored headers do not follow to another URL. Enter them again.</Note>
        )}
        {!(canKeep && keep) && (
          <Text
            label="Headers"
            rows={2}
            hint="Optional, one on each line. They are stored encrypted, and never shown again."
            placeholder="Authorization: Bearer …"
            value={lines}
            onChange={setLines}
          />
        )}
      </Form>
    </Dialog>
  );
}

function parseHeaders(text: string): Record<string, string> | null {
  const pairs = text.split("\n").flatMap((line, place) => {
    const [, name, value] = line.trim().match(/^([^:\s]+)\s*:\s*(.*)$/) ?? [];
    if (line.trim() && !name) throw new Error(`Line ${place + 1} of the headers is not of the form “Name: value”.`);
    return name ? [[name, value]] : [];
  });
  return pairs.length ? Object.fromEntries(pairs) : null;
}
