import { useState } from "preact/hooks";
import type { Skill } from "../../server";
import { ask, ifUnchanged, path } from "../api";
import { Note } from "../ui/blocks";
import { Dialog } from "../ui/Dialog";
import { FileButton } from "../ui/FileButton";
import { Form } from "../ui/Form";
import { NewName, refuseTaken, Text } from "../ui/fields";

interface Props {
  /** Where such skills are, in the admin API. */
  route: string;
  saved?: Skill;
  taken: string[];
  done(skill: Skill): Promise<void>;
  close(): void;
}

/** Writes a skill, or uploads one. One with further files is only replaced whole, so that none is lost. */
export function EditSkill({ route, saved, taken, done, close }: Props) {
  const [name, setName] = useState(saved?.name ?? "");
  const [description, setDescription] = useState(saved?.description ?? "");
  const [instructions, setInstructions] = useState(saved?.instructions ?? "");
  const [file, setFile] = useState<File>();
  const isPlatform = saved?.scope === "platform";
  const readOnly = isPlatform || Boolean(saved?.files.length);
  const choose = async (chosen: File) => {
    setFile(chosen);
    const named = (await chosen.slice(0, 2000).text()).match(/^name:\s*["']?([\w.-]+)/m)?.[1];
    setName((entered) => entered || (named ?? chosen.name.replace(/\.\w+$/, "").replaceAll(" ", "-")));
  };
  const save = async () => {
    if (!saved) refuseTaken(name, taken);
    if (readOnly && !file) return close();
    const written = `---\nname: ${name}\ndescription: ${JSON.stringify(description)}\n---\n\n${instructions}\n`;
    const request = { method: "PUT", body: file ?? written, headers: ifUnchanged(saved) };
    await done(await (await ask(route + path`/${name}`, request)).json());
  };
  return (
    <Dialog title={saved ? `The skill ${name}` : "New skill"} wide onClose={close}>
      <Form submit={readOnly && !file ? "Done" : "Save"} onSubmit={save}>
        {!saved && <NewName value={name} onChange={setName} />}
        {isPlatform ? (
          <Note>It comes from a folder of the installation, and is changed there.</Note>
        ) : (
          <div class="row">
            <FileButton label="Upload a SKILL.md or zip" accept=".md,.zip,.skill" onChoose={choose} />
            <span class="muted small wrapped">
              {file?.name ?? (readOnly ? "A skill with files is replaced whole." : "Or write it here.")}
            </span>
          </div>
        )}
        {!file && (
          <>
            <Text
              label="Description"
              hint="What it is for and when to use it. The agent always sees this."
              {...{ rows: 2, required: true, maxLength: 1024, readOnly }}
              value={description}
              onChange={setDescription}
            />
            <Text
              label="Instructions"
              hint="The agent loads them when it needs them."
              {...{ rows: 10, required: true, readOnly }}
              value={instructions}
              onChange={setInstructions}
            />
            {Boolean(saved?.files.length) && <p class="muted small wrapped">Files: {saved?.files.join(", ")}</p>}
          </>
        )}
      </Form>
    </Dialog>
  );
}

export function leftOut({ left_out }: Skill): string {
  return left_out.length ? ` The agent cannot read ${left_out.join(", ")}.` : "";
}
