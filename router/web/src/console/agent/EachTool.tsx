// What the settings that go by source and tool have in common: a fold for each tool, and the tool's arguments.

import type { ComponentChildren, ComponentType } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Get, Pinnable } from "../../server";
import { api, explain, type Loading, path, useLoad } from "../api";
import { argumentsOf, type HttpApi } from "../http/api";
import type { SectionProps } from "../plugin";
import { Button } from "../ui/Button";
import { Loaded, Note } from "../ui/blocks";
import { withTool } from "./draft";

export interface ToolProps extends SectionProps {
  source: string;
  tool: string;
}

/** `parameters` is the JSON schema of the tool's arguments. */
export type ToolFormProps = ToolProps & { parameters: object };

interface Props extends SectionProps {
  field: "pins" | "actions" | "verification";
  /** What the field holds for one tool, such as "pins". */
  noun: string;
  /** Follows the tool's name while it is folded. */
  Summary: ComponentType<ToolProps>;
  Form: ComponentType<ToolFormProps>;
}

export function EachTool(props: Props) {
  const { tools, http_tools, [props.field]: set } = props.draft;
  const all = Object.keys({ ...http_tools, ...tools, ...set }).flatMap((source) => {
    const names = [...(http_tools[source] ?? []), ...(tools[source] ?? []), ...Object.keys(set[source] ?? {})];
    return [...new Set(names)].map((tool) => <OneTool key={`${source}/${tool}`} {...{ source, tool }} {...props} />);
  });
  return all.length ? all : <p class="muted">Allow a tool first.</p>;
}

function OneTool({ field, noun, Summary, Form, ...props }: Props & ToolProps) {
  const { source, tool, draft, change } = props;
  const [wasOpened, setOpened] = useState(false); // An MCP server is asked only when someone looks.
  const overHttp = draft.http_tools[source]?.includes(tool);
  if (!(overHttp || draft.tools[source]?.includes(tool))) {
    const remove = () => change({ [field]: withTool<unknown>(draft[field], source, tool, undefined) });
    return (
      <Note tone="warn">
        <div class="row apart">
          The agent no longer has {tool}. <Button onClick={remove}>Remove its {noun}</Button>
        </div>
      </Note>
    );
  }
  const Parameters = overHttp ? HttpParameters : McpParameters;
  return (
    <details class="fold" onToggle={() => setOpened(true)}>
      <summary>
        {source} › {tool} <Summary {...props} />
      </summary>
      <div class="stack">
        {wasOpened && <Parameters {...props}>{(parameters) => <Form parameters={parameters} {...props} />}</Parameters>}
      </div>
    </details>
  );
}

type ParameterProps = ToolProps & { children(parameters: object): ComponentChildren };

function HttpParameters({ source, tool, children }: ParameterProps) {
  return (
    <Loaded from={useLoad<HttpApi>(path`/api/http-apis/${source}`)}>
      {({ tools: { [tool]: saved } }) => {
        const all = Object.entries(saved ? argumentsOf(saved) : {});
        const properties = Object.fromEntries(all.map(([name, { accepts }]) => [name, accepts ?? { type: "string" }]));
        return children({ properties });
      }}
    </Loaded>
  );
}

function McpParameters({ source, tool, children }: ParameterProps) {
  return (
    <Loaded from={useLoad<Get<"/api/mcp-servers/{name}/tools">>(path`/api/mcp-servers/${source}/tools`)}>
      {({ tools }) => children(tools.find(({ name }) => name === tool)?.parameters ?? {})}
    </Loaded>
  );
}

/** The server says which fields there are, and what the pins do to each. */
export function useFields(question: object): Loading<Pinnable[]> {
  const [state, setState] = useState<{ data?: Pinnable[]; error?: string }>({});
  const latest = useRef(0);
  const reload = async () => {
    const mine = ++latest.current;
    const answer = await api.post("/api/pins/fields", question).then(
      ({ fields }) => ({ data: fields, error: undefined }),
      (error) => ({ error: explain(error) }),
    );
    if (mine === latest.current) setState((old) => ({ ...old, ...answer }));
  };
  useEffect(() => void reload(), [JSON.stringify(question)]);
  return { ...state, reload };
}
