import { useState } from "preact/hooks";
import type { Skill } from "../../../server";
import { api, path, useLoad } from "../../api";
import type { Section, SectionProps } from "../../plugin";
import { EditSkill, leftOut } from "../../skills/EditSkill";
import type { Skills } from "../../skills/skill";
import { Button } from "../../ui/Button";
import { Badge, Loaded } from "../../ui/blocks";
import { Confirm } from "../../ui/Dialog";
import { Check, toggled } from "../../ui/fields";
import { ICONS } from "../../ui/Icon";
import "../../skills/skills.css";

export default { title: "Skills", order: 36, fields: ["skills"], effect: "publish", View } satisfies Section;

function View({ agent, draft, change }: SectionProps) {
  const route = path`/api/agents/${agent}/skills`;
  const [shared, own] = [useLoad("/api/skills"), useLoad<Skills>(route)];
  const [editing, edit] = useState<{ saved?: Skill }>();
  const set = (name: string, on: boolean) => change({ skills: toggled(draft.skills, name, on).sort() });
  // As on the server, a private skill hides a shared one of its name.
  const known = new Map([...(shared.data?.skills ?? []), ...(own.data?.skills ?? [])].map((one) => [one.name, one]));
  const saved = async ({ name }: Skill) => {
    if (!editing?.saved) set(name, true);
    await own.reload();
    edit(undefined);
  };
  const remove = async (name: string) => {
    await api.delete(route + path`/${name}`);
    set(name, false);
    await own.reload();
  };
  const choice = (name: string, skill = known.get(name)) => (
    <div key={name} class="skill">
      <Check
        label={name}
        hint={skill ? skill.description.slice(0, 240) + leftOut(skill) : "It has been deleted."}
        value={draft.skills.includes(name)}
        onChange={(on) => set(name, on)}
      />
      {skill?.scope === "private" && (
        <div class="row">
          <Badge>Private</Badge>
          <Button label={`Open ${name}`} onClick={() => edit({ saved: skill })}>
            Open
          </Button>
          <Confirm action="Delete" subject={`the skill ${name}`} onConfirm={() => remove(name)}>
            Earlier versions keep their copies.
          </Confirm>
        </div>
      )}
    </div>
  );
  return (
    <>
      <p class="muted">
        A private skill is frozen at publish. Edits to the <a href="#/skills">organisation's skills</a> take effect at
        once.
      </p>
      <Loaded from={shared}>
        {() => (
          <Loaded from={own}>
            {() => [...new Set([...known.keys(), ...draft.skills])].map((name) => choice(name))}
          </Loaded>
        )}
      </Loaded>
      <div class="row">
        <Button icon={ICONS.plus} onClick={() => edit({})}>
          New private skill
        </Button>
      </div>
      {editing && (
        <EditSkill
          {...editing}
          route={route}
          taken={own.data?.skills.map(({ name }) => name) ?? []}
          done={saved}
          close={() => edit(undefined)}
        />
      )}
    </>
  );
}
