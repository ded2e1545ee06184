import { useLoad } from "../../api";
import type { HttpApi } from "../../http/api";
import type { Section, SectionProps } from "../../plugin";
import { Badge, Loaded } from "../../ui/blocks";
import { Check, toggled } from "../../ui/fields";
import { afterAllowing, withEntry } from "../draft";

export default {
  title: "HTTP tools",
  order: 32,
  fields: ["http_tools"],
  effect: "publish",
  View,
} satisfies Section;

function View(props: SectionProps) {
  const list = useLoad("/api/http-apis");
  return (
    <Loaded from={list}>
      {({ http_apis }) => {
        const saved = new Map(http_apis.map((api) => [api.name, api]));
        const names = [...new Set([...saved.keys(), ...Object.keys(props.draft.http_tools)])];
        if (names.length)
          return names.map((name) => <Choices key={name} api={name} saved={saved.get(name)} {...props} />);
        return (
          <p class="muted">
            <a href="#/http-apis">Connect your REST API</a>, then choose here which of its calls the agent may make.
          </p>
        );
      }}
    </Loaded>
  );
}

function Choices({ api, saved, draft, change }: SectionProps & { api: string; saved?: HttpApi }) {
  const allowed = draft.http_tools[api] ?? [];
  const set = (name: string, on: boolean) => {
    const names = toggled(allowed, name, on).sort();
    change({
      http_tools: withEntry(draft.http_tools, api, names.length ? names : undefined),
      ...afterAllowing(draft, api, name, { isAllowed: on, onlyReads: saved?.tools[name]?.method === "GET" }),
    });
  };
  return (
    <details class="fold">
      <summary>
        {api} <Badge tone={allowed.length ? "accent" : undefined}>{allowed.length || "None"} allowed</Badge>
      </summary>
      <div class="stack">
        {[...new Set([...Object.keys(saved?.tools ?? {}), ...allowed])].map((name) => {
          const tool = saved?.tools[name];
          return (
            <Check
              key={name}
              label={name}
              hint={tool ? <code class="wrapped">{`${tool.method} ${tool.path}`}</code> : "It has been deleted."}
              value={allowed.includes(name)}
              onChange={(on) => set(name, on)}
            />
          );
        })}
      </div>
    </details>
  );
}
