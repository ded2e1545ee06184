import { useState } from "preact/hooks";
import type { Get } from "../../../server";
import { path, useLoad } from "../../api";
import type { Section, SectionProps } from "../../plugin";
import { Badge, Loaded } from "../../ui/blocks";
import { Check, toggled } from "../../ui/fields";
import { afterAllowing, withEntry } from "../draft";

export default {
  title: "MCP tools",
  order: 30,
  fields: ["tools", "safe_tools"],
  effect: "publish",
  View,
} satisfies Section;

function View(props: SectionProps) {
  const list = useLoad("/api/mcp-servers");
  return (
    <Loaded from={list}>
      {({ mcp_servers }) => {
        const names = new Set([...mcp_servers.map(({ name }) => name), ...Object.keys(props.draft.tools)]);
        if (names.size) return [...names].map((name) => <ServerTools key={name} server={name} {...props} />);
        return (
          <p class="muted">
            Tools let the agent look things up and act. <a href="#/mcp-servers">Add an MCP server</a>, then choose its
            tools here.
          </p>
        );
      }}
    </Loaded>
  );
}

function ServerTools(props: SectionProps & { server: string }) {
  const [open, setOpen] = useState(false); // The server is asked only when someone looks.
  const chosen = props.draft.tools[props.server]?.length;
  return (
    <details class="fold" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        {props.server} <Badge tone={chosen ? "accent" : undefined}>{chosen ?? "None"} allowed</Badge>
      </summary>
      <div class="stack">{open && <ToolChoices {...props} />}</div>
    </details>
  );
}

function ToolChoices({ server, draft, change }: SectionProps & { server: string }) {
  const offered = useLoad<Get<"/api/mcp-servers/{name}/tools">>(path`/api/mcp-servers/${server}/tools`);
  const [allowed, safe] = [draft.tools[server] ?? [], draft.safe_tools[server] ?? []];
  const set = (field: "tools" | "safe_tools", name: string, on: boolean) => {
    const names = toggled(draft[field][server] ?? [], name, on).sort();
    return { [field]: withEntry(draft[field], server, names.length ? names : undefined) };
  };
  const allow = (name: string, isAllowed: boolean) => {
    const onlyReads = !!offered.data?.tools.find((tool) => tool.name === name)?.claims_read_only;
    const rules = afterAllowing(draft, server, name, { isAllowed, onlyReads });
    change({ ...set("tools", name, isAllowed), ...set("safe_tools", name, false), ...rules });
  };
  // Those that the server no longer offers stay in the list, so that they can be taken out.
  const described = new Map(offered.data?.tools.map((tool) => [tool.name, tool.description.slice(0, 240)]));
  return (
    <>
      <Loaded from={offered}>{({ tools }) => !tools.length && <p class="muted">It offers no tools.</p>}</Loaded>
      {[...new Set([...described.keys(), ...allowed])].map((name) => (
        <div key={name} class="tool">
          <Check
            label={name}
            hint={described.get(name) ?? (offered.data && "The server no longer offers it.")}
            value={allowed.includes(name)}
            onChange={(on) => allow(name, on)}
          />
          {allowed.includes(name) && (
            <Check
              label={`Running ${name} twice does no harm, so it may be retried`}
              value={safe.includes(name)}
              onChange={(on) => change(set("safe_tools", name, on))}
            />
          )}
        </div>
      ))}
    </>
  );
}
