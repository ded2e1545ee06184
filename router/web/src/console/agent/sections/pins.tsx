import { useState } from "preact/hooks";
import { path, useLoad } from "../../api";
import { type Accepts, argumentsOf, type HttpApi, typed } from "../../http/api";
import type { Section, SectionProps } from "../../plugin";
import { Button } from "../../ui/Button";
import { Badge, Loaded, Note } from "../../ui/blocks";
import { Select, Text } from "../../ui/fields";
import { withEntry } from "../draft";

interface Pin {
  constant: unknown;
  verified: string | null;
}

type Pins = Record<string, Pin>;

interface Own {
  pins: Record<string, Record<string, Pins>>;
  tools: Record<string, string[]>;
  http_tools: Record<string, string[]>;
  attributes?: Record<string, unknown>;
}

interface ToolProps extends SectionProps<Own> {
  source: string;
  tool: string;
}

export default {
  title: "Pinned arguments",
  order: 34,
  fields: ["pins"],
  effect: "publish",
  View,
} satisfies Section<Own>;

function View(props: SectionProps<Own>) {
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
  const pinned = Object.keys(draft.pins[source]?.[tool] ?? {});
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
        return <Arguments schemas={Object.fromEntries(all.map(([name, { accepts }]) => [name, accepts]))} {...props} />;
      }}
    </Loaded>
  );
}

function McpArguments(props: ToolProps) {
  type Listed = { name: string; parameters: { properties?: Record<string, Accepts> } };
  const offered = useLoad<{ tools: Listed[] }>(path`/api/mcp-servers/${props.source}/tools`);
  return (
    <Loaded from={offered}>
      {({ tools }) => (
        <Arguments schemas={tools.find(({ name }) => name === props.tool)?.parameters.properties ?? {}} {...props} />
      )}
    </Loaded>
  );
}

function Arguments({ schemas, ...props }: ToolProps & { schemas: Record<string, Accepts | undefined> }) {
  const pins = props.draft.pins[props.source]?.[props.tool] ?? {};
  const names = Object.keys({ ...schemas, ...pins });
  return (
    <>
      {!names.length && <p class="muted">It has no arguments.</p>}
      {names.map((name) => (
        <PinFields
          key={name}
          label={name in schemas ? name : `${name} (the tool no longer has it)`}
          accepts={schemas[name]}
          attributes={Object.keys(props.draft.attributes ?? {})}
          pin={pins[name]}
          onChange={(pin) => setPins(props, withEntry(pins, name, pin))}
        />
      ))}
    </>
  );
}

interface PinProps {
  label: string;
  accepts?: Accepts;
  attributes: string[];
  pin?: Pin;
  onChange(pin?: Pin): void;
}

function PinFields({ label, accepts, attributes, pin, onChange }: PinProps) {
  const [text, setText] = useState("");
  const constant = (entered: string): Pin => ({ constant: typed(entered, accepts) ?? entered, verified: null });
  const saved = typeof pin?.constant === "string" ? pin.constant : JSON.stringify(pin?.constant);
  const choose = (value: string) =>
    onChange(value === "constant" ? constant(text) : value ? { constant: null, verified: value } : undefined);
  return (
    <div class="columns">
      <Select
        label={label}
        hint={pin?.verified && "Where that is not known, and in groups, the agent does not have the tool."}
        value={pin ? (pin.verified ?? "constant") : ""}
        onChange={choose}
        options={[
          ["", "The model fills it in"],
          ["user", "The verified user"],
          ...attributes.map((name) => [`attributes.${name}`, `The verified attribute ${name}`] as const),
          ["constant", "A constant"],
        ]}
      />
      {pin && !pin.verified && (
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
