import { useState } from "preact/hooks";
import type { Definition } from "../../contacts/contact";
import { ValueField } from "../../contacts/ValueField";
import type { Section, SectionProps } from "../../plugin";
import { Button } from "../../ui/Button";
import { Check, Select, Text } from "../../ui/fields";
import { ICONS } from "../../ui/Icon";
import { ListField } from "../../ui/ListField";
import { withEntry } from "../draft";
import "../../contacts/contacts.css";

const BLANK: Definition = { type: "text", description: "", choices: [], default: null, access: "read" };
const TYPES = Object.entries({ text: "Text", number: "Number", boolean: "Yes or no", date: "Date" });
const ACCESS = Object.entries({ read: "Read it", write: "Read and write it", none: "Not see it" });

export default {
  title: "Attributes",
  order: 50,
  fields: ["attributes", "linked_users"],
  effect: "publish",
  summary: ({ attributes }) => Object.keys(attributes).join(", ") || "None",
  View,
} satisfies Section;

function View({ draft: { attributes, linked_users }, change }: SectionProps) {
  const [name, setName] = useState("");
  const set = (key: string, definition?: Definition) => change({ attributes: withEntry(attributes, key, definition) });
  const add = () => {
    if (!/^[A-Za-z]\w{0,63}$/.test(name))
      throw new Error("A name begins with a letter, and has only letters, digits and underscores.");
    if (Object.hasOwn(attributes, name)) throw new Error(`There is already an attribute named “${name}”.`);
    set(name, BLANK);
    setName("");
  };
  return (
    <>
      <p class="muted">
        What the agent knows of each contact. The values are on the contact's page, and take effect at once. What the
        agent writes never counts as verified.
      </p>
      {Object.entries(attributes).map(([key, definition]) => (
        <One key={key} name={key} definition={definition} set={(changed) => set(key, changed)} />
      ))}
      <div class="adding">
        <Text
          label="New attribute"
          placeholder="plan"
          value={name}
          onChange={(text) => setName(text.replaceAll(" ", "_"))}
        />
        <Button icon={ICONS.plus} label="Add attribute" onClick={add}>
          Add
        </Button>
      </div>
      {!Object.keys(attributes).length && (
        <Check
          label="Recognise linked users"
          hint="Tools get the site's ID of a contact who has linked their chat to it. With attributes, they always do."
          value={linked_users}
          onChange={(on) => change({ linked_users: on })}
        />
      )}
    </>
  );
}

function One({ name, definition, set }: { name: string; definition: Definition; set(changed?: Definition): void }) {
  const { type, access, description, choices } = definition;
  const change = (fields: object) => set({ ...definition, ...fields });
  return (
    <fieldset class="card stack" aria-label={name}>
      <div class="row apart">
        <code class="breakable">{access === "none" ? name : `{{attributes.${name}}}`}</code>
        <Button kind="quiet" icon={ICONS.bin} label={`Remove ${name}`} onClick={() => set(undefined)} />
      </div>
      <div class="filters">
        <Select
          label="Type"
          options={TYPES}
          value={type}
          onChange={(type) => change({ type, choices: [], default: null })}
        />
        <Select label="The agent may" options={ACCESS} value={access} onChange={(access) => change({ access })} />
        <ValueField
          label="Default"
          definition={definition}
          value={definition.default}
          onChange={(value) => change({ default: value })}
        />
      </div>
      <Text label="Meaning" maxLength={500} value={description} onChange={(description) => change({ description })} />
      {type === "text" && (
        <ListField
          label="Choices"
          placeholder="Any text, or such as: free, gold"
          value={choices}
          onChange={(choices) => change({ choices })}
        />
      )}
    </fieldset>
  );
}
