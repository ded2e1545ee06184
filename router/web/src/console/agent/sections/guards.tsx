import type { Section, SectionProps } from "../../plugin";
import { Check } from "../../ui/fields";
import { ListField } from "../../ui/ListField";
import { PairsField } from "../../ui/PairsField";

export default {
  title: "Masking and guards",
  order: 85,
  fields: ["masking", "persona_guard", "link_guard"],
  effect: "publish",
  summary: ({ masking, persona_guard, link_guard }) => {
    const on = {
      Cards: masking.cards,
      Patterns: Object.keys(masking.patterns).length,
      Persona: persona_guard,
      Links: link_guard,
    };
    return (
      Object.entries(on)
        .flatMap(([name, isOn]) => (isOn ? name : []))
        .join(" · ") || "Off"
    );
  },
  View,
} satisfies Section;

function View({ draft: { masking, persona_guard, link_guard }, change }: SectionProps) {
  const mask = (fields: Partial<typeof masking>) => change({ masking: { ...masking, ...fields } });
  return (
    <>
      <Check
        label="Mask payment card numbers"
        hint="In a contact's text, before it is stored or sent on."
        value={masking.cards}
        onChange={(cards) => mask({ cards })}
      />
      <PairsField
        label="Also mask"
        hint="A name, a colon and a regular expression on each line."
        placeholder={"iban: DE\\d{20}"}
        read={String}
        write={String}
        value={masking.patterns}
        onChange={(patterns) => mask({ patterns })}
      />
      <PairsField
        label="Never mask"
        hint="The same, for what only looks like a card's number, such as your order numbers."
        placeholder={"order: ORD-\\d+"}
        read={String}
        write={String}
        value={masking.exempt}
        onChange={(exempt) => mask({ exempt })}
      />
      <Check
        label="Withhold a reply that recites the persona"
        hint="That is 40 of its words in a row."
        value={persona_guard}
        onChange={(persona_guard) => change({ persona_guard })}
      />
      <Check
        label="Remove links to unknown hosts from replies"
        hint="Known are those that the persona, documents, tools and staff have given."
        value={!!link_guard}
        onChange={(on) => change({ link_guard: on ? { hosts: [] } : null })}
      />
      {link_guard && (
        <ListField
          label="Further known hosts"
          placeholder="shop.example, *.carrier.example"
          value={link_guard.hosts}
          onChange={(hosts) => change({ link_guard: { ...link_guard, hosts } })}
        />
      )}
    </>
  );
}
