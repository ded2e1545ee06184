import { useState } from "preact/hooks";
import { changedMeanwhile } from "../api";
import { Fold } from "../ui/blocks";
import { Form } from "../ui/Form";
import { Check, toggled } from "../ui/fields";
import { changeTools } from "./api";

interface Props {
  of: string;
  name: string;
  /** The fields that the tool names. */
  named: string[];
  /** The fields of the answer that has just come. */
  found: string[];
  saved(fields: string[]): unknown;
}

/** Lets the person choose, from a real answer, what the model gets of it. */
export function AnswerFields({ of, name, named, found, saved }: Props) {
  const [chosen, setChosen] = useState(named);
  const save = async () => {
    await changeTools(of, (tools) => {
      const tool = tools[name];
      if (!tool || `${tool.answer_fields}` !== `${named}`) throw changedMeanwhile("this tool");
      return { ...tools, [name]: { ...tool, answer_fields: chosen } };
    });
    await saved(chosen);
  };
  return (
    <Fold title="Choose the fields that the model gets">
      <Form submit="Save the choice" onSubmit={save}>
        <p class="muted small">A field comes with all that is inside it. If none is ticked, the model gets all.</p>
        <div class="stack operations">
          {[...new Set([...found, ...named])].map((field) => (
            <Check
              key={field}
              label={field}
              hint={!found.includes(field) && "Not seen in this answer."}
              value={chosen.includes(field)}
              onChange={(on) => setChosen(toggled(chosen, field, on))}
            />
          ))}
        </div>
      </Form>
    </Fold>
  );
}
