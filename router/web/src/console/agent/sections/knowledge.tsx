import { useLoad } from "../../api";
import { count } from "../../format";
import type { Section, SectionProps } from "../../plugin";
import { Loaded } from "../../ui/blocks";
import { Check, toggled } from "../../ui/fields";

export default {
  title: "Knowledge",
  order: 25,
  fields: ["knowledge", "search_knowledge_first", "cite_sources"],
  effect: "publish",
  View,
} satisfies Section;

function View({ draft, change }: SectionProps) {
  return (
    <Loaded from={useLoad("/api/knowledge")}>
      {({ bases }) => {
        const sizes = new Map(bases.map(({ name, documents }) => [name, count(documents, "document")]));
        return (
          <>
            {[...new Set([...sizes.keys(), ...draft.knowledge])].map((name) => (
              <Check
                key={name}
                label={name}
                hint={sizes.get(name) ?? "There is no such base."}
                value={draft.knowledge.includes(name)}
                onChange={(on) => change({ knowledge: toggled(draft.knowledge, name, on).sort() })}
              />
            ))}
            {bases.length ? (
              <p class="muted">
                The agent searches the bases that you choose here. <a href="#/knowledge">What is in them</a> takes
                effect at once.
              </p>
            ) : (
              <p class="muted">
                The agent can answer from your documents. <a href="#/knowledge">Add them to a knowledge base</a>, then
                choose that base here.
              </p>
            )}
            {draft.knowledge.length > 0 && (
              <>
                <Check
                  label="Search before every reply"
                  hint="The model gets the best passages without asking for them. If this is off, a small model may guess."
                  value={draft.search_knowledge_first}
                  onChange={(search_knowledge_first) => change({ search_knowledge_first })}
                />
                <Check
                  label="List the sources below a reply"
                  hint="Customers see the titles and links of the documents that it used."
                  value={draft.cite_sources}
                  onChange={(cite_sources) => change({ cite_sources })}
                />
              </>
            )}
          </>
        );
      }}
    </Loaded>
  );
}
