import { useState } from "preact/hooks";
import type { Get, Listed as Tool } from "../../server";
import { path, useLoad } from "../api";
import { Badge, Item, Loaded } from "../ui/blocks";
import { Dialog } from "../ui/Dialog";
import { Form } from "../ui/Form";
import { Check, toggled } from "../ui/fields";
import { type Source, saveChoices } from "./source";

export function ToolChoices({ source, close }: { source: Source; close(): unknown }) {
  const [seen] = useState(source);
  const { name, kind, choices } = seen;
  const offered = useLoad<Get<"/api/me/mcp-servers/{name}/tools">>(path`/api/me/mcp-servers/${name}/tools`);
  const [chosen, setChosen] = useState(choices);
  const save = () => saveChoices(seen, chosen).then(close);
  const trusted = !chosen.ask_always && (kind === "built_in" || chosen.trust_marks);
  const isShown = (tool: Tool) => kind !== "built_in" || tool.visibility.includes("model");
  return (
    <Dialog title={`Tools of ${name}`} wide onClose={close}>
      <Form submit="Save" onSubmit={save}>
        {kind === "built_in" ? (
          <Check
            label="Ask also before tools that only read"
            value={chosen.ask_always}
            onChange={(ask_always) => setChosen({ ...chosen, ask_always })}
          />
        ) : (
          <Check
            label="Trust this server's marks"
            hint="Tools that it marks as only reading then run without asking. Nothing checks that the mark is true."
            value={trusted}
            onChange={(trust_marks) => setChosen({ ...chosen, trust_marks, ask_always: false })}
          />
        )}
        <Loaded from={offered}>
          {({ tools }) => (
            <ul class="list">
              {tools.filter(isShown).map((tool) => (
                <Item
                  key={tool.name}
                  title={
                    <>
                      <code>{tool.name}</code>
                      {tool.only_reads &&
                        (kind === "built_in" ? (
                          <Badge tone="good">Only reads</Badge>
                        ) : (
                          <Badge>Marked as only reading</Badge>
                        ))}
                      {tool.always_asked && <Badge>Always asks</Badge>}
                      {tool.app && <Badge tone="accent">App</Badge>}
                      {!tool.visibility.includes("model") && <Badge>For its app only</Badge>}
                    </>
                  }
                  lead={tool.description.slice(0, 300)}
                  actions={
                    !tool.always_asked &&
                    !(trusted && tool.only_reads) && (
                      <Check
                        label="Always allow"
                        value={chosen.allowed.includes(tool.name)}
                        onChange={(on) => setChosen({ ...chosen, allowed: toggled(chosen.allowed, tool.name, on) })}
                      />
                    )
                  }
                />
              ))}
            </ul>
          )}
        </Loaded>
      </Form>
    </Dialog>
  );
}
