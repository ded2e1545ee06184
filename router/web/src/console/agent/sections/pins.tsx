import { useEffect, useRef, useState } from "preact/hooks";
import type { Get, OutPin as Pin, Pinnable } from "../../../server";
import { api, explain, type Loading, path, useLoad } from "../../api";
import { argumentsOf, type HttpApi, typed } from "../../http/api";
import type { Section, SectionProps } from "../../plugin";
import { Button } from "../../ui/Button";
import { Badge, Loaded, Note } from "../../ui/blocks";
import { Select, Text } from "../../ui/fields";
import { withEntry } from "../draft";

type Pins = Record<string, Pin>;

interface ToolProps extends SectionProps {
  source: string;
  tool: string;
}

export default {
  title: "Pinned arguments",
  order: 34,
  fields: ["pins"],
  effect: "publish",
  View,
} satisfies Section;

function View(props: SectionProps) {
  const { pins, tools, http_tools } = props.draft;
  const sources = Object.keys({ ...http_tools, ...tools, ...pins });
  const all = sources.flatMap((source) => {
    const names = [...(http_tools[source] ?? []), ...(tools[source] ?? []), ...Object.keys(pins[source] ?? {})];
    return [...new Set(names)].map((tool) => ({ source, tool }));
  });
  return (
    <>
      <p class="muted">
        The model neither sees nor sets a pinned argument. Pin the customer's id to the verified user, and nobody can
        talk the agent into fetching another's order. {!all.length && "Allow a tool first."}
      </p>
      {all.map((one) => (
        <ToolPins key={`${one.source}/${one.tool}`} {...one} {...props} />
      ))}
    </>
  );
}

function setPins({ source, tool, draft, change }: ToolProps, pins: Pins): void {
  const unlessEmpty = <T extends object>(record: T) => (Object.keys(record).length ? record : undefined);
  const ofSource = withEntry(draft.pins[source] ?? {}, tool, unlessEmpty(pins));
  change({ pins: withEntry(draft.pins, source, unlessEmpty(ofSource)) });
}

function ToolPins(props: ToolProps) {
  const { source, tool, draft } = props;
  const [open, setOpen] = useState(false); // An MCP server is asked only when someone looks.
  const pinned = Object.values(draft.pins[source]?.[tool] ?? {}).filter(({ model }) => !model);
  const overHttp = draft.http_tools[source]?.includes(tool);
  if (!(overHttp || draft.tools[source]?.includes(tool))) {
    return (
      <Note tone="warn">
        <div class="row apart">
          The agent no longer has {tool}. <Button onClick={() => setPins(props, {})}>Remove its pins</Button>
        </div>
      </Note>
    );
  }
  return (
    <details class="fold" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        {source} › {tool} {pinned.length > 0 && <Badge tone="accent">{pinned.length} pinned</Badge>}
      </summary>
      <div class="stack">{open && (overHttp ? <HttpArguments {...props} /> : <McpArguments {...props} />)}</div>
    </details>
  );
}

function HttpArguments(props: ToolProps) {
  const saved = useLoad<HttpApi>(path`/api/http-apis/${props.source}`);
  return (
    <Loaded from={saved}>
      {({ tools: { [props.tool]: tool } }) => {
        const all = Object.entries(tool ? argumentsOf(tool) : {});
        const properties = Object.fromEntries(all.map(([name, { accepts }]) => [name, accepts ?? { type: "string" }]));
        return <Arguments parameters={{ properties }} {...props} />;
      }}
    </Loaded>
  );
}

function McpArguments(props: ToolProps) {
  const offered = useLoad<Get<"/api/mcp-servers/{name}/tools">>(path`/api/mcp-servers/${props.source}/tools`);
  return (
    <Loaded from={offered}>
      {({ tools }) => (
        <Arguments parameters={tools.find(({ name }) => name === props.tool)?.parameters ?? {}} {...props} />
      )}
    </Loaded>
  );
}

/** The server says which fields there are, and what the pins do to each. */
function useFields(question: object): Loading<Pinnable[]> {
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

function Arguments({ parameters, ...props }: ToolProps & { parameters: object }) {
  const ofSource = props.draft.pins[props.source] ?? {};
  const pins = ofSource[props.tool] ?? {};
  return (
    <Loaded from={useFields({ tool: props.tool, parameters, pins: ofSource })}>
      {(found) => {
        const fields = new Map(found.map((field) => [field.path, field]));
        const names = [...new Set([...fields.keys(), ...Object.keys(pins)])];
        if (!names.length) return <p class="muted">It has no arguments.</p>;
        return names.map((name) => (
          <PinFields
            key={name}
            label={fields.has(name) ? name : `${name} (the tool does not list it)`}
            field={fields.get(name)}
            attributes={Object.keys(props.draft.attributes ?? {})}
            pin={pins[name]}
            onChange={(pin) => setPins(props, withEntry(pins, name, pin))}
          />
        ));
      }}
    </Loaded>
  );
}

interface PinProps {
  label: string;
  field?: Pinnable;
  attributes: string[];
  pin?: Pin;
  onChange(pin?: Pin): void;
}

const NOTHING: Pin = { constant: null, verified: null, model: null };

function PinFields({ label, field, attributes, pin, onChange }: PinProps) {
  const [text, setText] = useState("");
  const accepts = field && { type: field.types };
  const constant = (entered: string): Pin => ({
    ...NOTHING,
    constant: (typed(entered, accepts) ?? entered) as Pin["constant"],
  });
  const saved = typeof pin?.constant === "string" ? pin.constant : JSON.stringify(pin?.constant);
  const chosen = pin ? (pin.verified ?? (pin.model ? "model" : "constant")) : "";
  const choose = (value: string) => {
    if (value === "constant") onChange(constant(text));
    else if (value === "model") onChange({ ...NOTHING, model: true });
    else onChange(value ? { ...NOTHING, verified: value } : undefined);
  };
  const { verified, unsafe } = (!pin && field) || {};
  const withoutPin = verified ? "Pinned, like the argument of the same name" : unsafe && "Not decided yet";
  const hint = unsafe
    ? `It ${unsafe}. Choose what fills it before you publish.`
    : (pin?.verified || verified) && "Where that is not known, and in groups, the agent does not have the tool.";
  return (
    <div class="columns">
      <Select
        label={label}
        hint={hint}
        value={chosen}
        onChange={choose}
        options={[
          ["", withoutPin || (pin ? "No pin of its own" : "The model fills it in")],
          ["user", "The verified user"],
          ...attributes.map((name) => [`attributes.${name}`, `The verified attribute ${name}`] as const),
          ["constant", "A constant"],
          ...(withoutPin || pin?.model ? [["model", "The model fills it in, even with another's id"] as const] : []),
        ]}
      />
      {chosen === "constant" && pin && (
        <Text
          label={`Value of ${label}`}
          required
          value={JSON.stringify(constant(text).constant) === JSON.stringify(pin.constant) ? text : saved}
          onChange={(entered) => {
            setText(entered);
            onChange(constant(entered));
          }}
        />
      )}
    </div>
  );
}
