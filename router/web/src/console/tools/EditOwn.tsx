import { useState } from "preact/hooks";
import { entered, Keys, toSave } from "../servers/Credentials";
import { type EditProps, ServerDialog } from "../servers/ServerDialog";
import { Fold } from "../ui/blocks";
import { Choices, Text } from "../ui/fields";
import { beginSignIn, type OwnServer } from "./source";

type Way = "none" | "token" | "oauth";

/** One of the account's own servers, which takes a token or a sign-in. */
export function EditOwn({ saved, ...props }: EditProps<OwnServer>) {
  const hasToken = props.server?.secrets.includes("headers");
  const [way, setWay] = useState<Way>(props.server?.oauth ? "oauth" : hasToken ? "token" : "none");
  const [token, setToken] = useState("");
  const [client, setClient] = useState({ issuer: "", client_id: "", client_secret: "" });
  // Through the API a server can have any headers, and a new token must not replace them.
  const stored = props.server?.credentials;
  const hasOtherHeaders = stored?.headers.some((name) => name !== "Authorization");
  const [keys, setKeys] = useState(entered(stored));
  const showsKeys = hasOtherHeaders && way !== "none";
  const keepsToken = (isSameUrl: boolean) => hasToken && isSameUrl;

  const credentials = () => {
    const bearer = token.trim() ? { Authorization: `Bearer ${token.trim().replace(/^Bearer\s+/i, "")}` } : undefined;
    return {
      headers: showsKeys ? toSave(keys).headers : way === "token" ? bearer : null,
      oauth: way === "oauth",
      oauth_client:
        way === "oauth" && client.client_id ? { ...client, client_secret: client.client_secret || null } : undefined,
    };
  };
  const part = (field: keyof typeof client) => ({
    value: client[field],
    onChange: (value: string) => setClient({ ...client, [field]: value.trim() }),
  });

  return (
    <ServerDialog
      {...props}
      root="/api/me/mcp-servers"
      credentials={credentials}
      connect={({ name, signed_in }) => (signed_in === false ? beginSignIn(name) : saved(name))}
    >
      {(isSameUrl) => (
        <>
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
          {showsKeys && <Keys value={keys} onChange={setKeys} {...{ stored, isSameUrl }} />}
          {way === "token" && !showsKeys && (
            <Text
              label="Token"
              type="password"
              hint={
                keepsToken(isSameUrl)
                  ? "Leave it empty to keep the stored one."
                  : "Stored encrypted, and never shown again."
              }
              required={!keepsToken(isSameUrl)}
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
        </>
      )}
    </ServerDialog>
  );
}
