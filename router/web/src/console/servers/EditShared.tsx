import { useState } from "preact/hooks";
import { Credentials, entered, toSave } from "./Credentials";
import { type EditProps, ServerDialog } from "./ServerDialog";
import type { Server } from "./server";

/** One of the organisation's servers. */
export function EditShared({ saved, ...props }: EditProps<Server>) {
  const stored = props.server?.credentials;
  const [value, setValue] = useState(entered(stored));
  const credentials = () => {
    const { headers, client_credentials } = toSave(value);
    return { headers, client_credentials };
  };
  return (
    <ServerDialog {...props} root="/api/mcp-servers" credentials={credentials} connect={({ name }) => saved(name)}>
      {(isSameUrl) => <Credentials {...{ value, stored, isSameUrl }} onChange={setValue} />}
    </ServerDialog>
  );
}
