import { useState } from "preact/hooks";
import { api, path } from "../api";
import { Fold } from "../ui/blocks";
import { Dialog } from "../ui/Dialog";
import { Form } from "../ui/Form";
import { Choices, NewName, refuseTaken, Text } from "../ui/fields";
import { beginSignIn, type OwnServer } from "./source";

interface Props {
  server?: OwnServer;
  taken: string[];
  saved(name: string): unknown;
  close(): void;
}

type Way = "none" | "token" | "oauth";

export function EditServer({ server, taken, saved, close }: Props) {
  const hasToken = server?.secrets.includes("headers");
  const [name, setName] = useState(server?.name ?? "");
  const [url, setUrl] = useState(server?.url ?? "");
  const [way, setWay] = useState<Way>(server?.oauth ? "oauth" : hasToken ? "token" : "none");
  const [token, setToken] = useState("");
  const [client, setClient] = useState({ issuer: "", client_id: "", client_secret: "" });
  const keepsToken = hasToken && url.trim() === server?.url;

  const save = async () => {
    if (!server) refuseTaken(name, taken);
    const bearer = token.trim() ? { Authorization: `Bearer ${token.trim().replace(/^Bearer\s+/i, "")}` } : undefined;
    const { signed_in } = await api.put<OwnServer>(path`/api/me/mcp-servers/${name}`, {
      url,
      headers: way === "token" ? bearer : null,
      oauth: way === "oauth",
      oauth_client:
        way === "oauth" && client.client_id ? { ...client, client_secret: client.client_secret || null } : undefined,
    });
    await (signed_in === false ? beginSignIn(name) : saved(name));
  };
  const part = (field: keyof typeof client) => ({
    value: client[field],
    onChange: (value: string) => setClient({ ...client, [field]: value.trim() }),
  });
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
        <Choices<Way>
          label="Credentials"
          value={way}
          onChange={setWay}
          choices={[
            { value: "none", title: "None" },
            { value: "token", title: "A token" },
            { value: "oauth", title: "OAuth" },
          ]}
        />
        {way === "token" && (
          <Text
            label="Token"
            type="password"
            hint={keepsToken ? "Leave it empty to keep the stored one." : "Stored encrypted, and never shown again."}
            required={!keepsToken}
            value={token}
            onChange={setToken}
          />
        )}
        {way === "oauth" && (
          <Fold title="If the server wants a registered client">
            <Text label="Issuer" placeholder="https://login.example.com" {...part("issuer")} />
            <Text label="Client id" {...part("client_id")} />
            <Text label="Client secret" type="password" {...part("client_secret")} />
          </Fold>
        )}
      </Form>
    </Dialog>
  );
}
