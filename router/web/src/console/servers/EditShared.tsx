import { useState } from "preact/hooks";
import { Note } from "../ui/blocks";
import { Check, Text } from "../ui/fields";
import { type EditProps, ServerDialog } from "./ServerDialog";
import type { Server } from "./server";

/** One of the organisation's servers, whose credentials are headers. */
export function EditShared({ saved, ...props }: EditProps<Server>) {
  const [lines, setLines] = useState("");
  const [keep, setKeep] = useState(true);
  const hasHeaders = Boolean(props.server?.secrets?.length);
  const keeps = (isSameUrl: boolean) => hasHeaders && isSameUrl && keep;

  return (
    <ServerDialog
      {...props}
      root="/api/mcp-servers"
      credentials={(isSameUrl) => (keeps(isSameUrl) ? {} : { headers: parseHeaders(lines) })}
      connect={({ name }) => saved(name)}
    >
      {(isSameUrl) => (
        <>
          {hasHeaders && isSameUrl && <Check label="Keep the stored headers" value={keep} onChange={setKeep} />}
          {hasHeaders && !isSameUrl && (
            <Note tone="warn">The stored headers do not follow to another URL. Enter them again.</Note>
          )}
          {!keeps(isSameUrl) && (
            <Text
              label="Headers"
              rows={2}
              hint="Optional, one on each line. They are stored encrypted, and never shown again."
              placeholder="Authorization: Bearer …"
              value={lines}
              onChange={setLines}
            />
          )}
        </>
      )}
    </ServerDialog>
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
