import { useState } from "preact/hooks";
import type { Skill } from "../../server";
import { api, LIST_SECONDS, path, useLoad } from "../api";
import { count } from "../format";
import type { Page } from "../plugin";
import { EditSkill, leftOut } from "../skills/EditSkill";
import { ICON } from "../skills/skill";
import { Button } from "../ui/Button";
import { Badge, Empty, Item, Loaded, Note, Sheet } from "../ui/blocks";
import { Confirm } from "../ui/Dialog";
import { ICONS } from "../ui/Icon";

export default {
  path: "skills",
  title: "Skills",
  right: "read",
  menu: { group: "Resources", order: 40, icon: ICON },
  View,
} satisfies Page;

function View() {
  const list = useLoad("/api/skills", LIST_SECONDS);
  const [editing, edit] = useState<{ saved?: Skill }>();
  const close = () => edit(undefined);
  return (
    <Sheet
      title="Skills"
      lead="Instructions that agents load when they need them. A change takes effect at once, for every agent that has the skill."
      actions={
        <Button kind="primary" icon={ICONS.plus} onClick={() => edit({})}>
          New skill
        </Button>
      }
    >
      <Loaded from={list}>
        {({ skills, problems = {} }) => (
          <>
            {Object.entries(problems).map(([name, problem]) => (
              <Note key={name} tone="warn">
                The platform skill {name}: {problem}
              </Note>
            ))}
            {!skills.length && (
              <Empty
                icon={ICON}
                title="No skills yet"
                lead="Write one, or upload a SKILL.md or a zip in the Agent Skills format. Its scripts are never run."
              />
            )}
            <ul class="list">
              {skills.map((skill) => (
                <SkillItem key={skill.name} skill={skill} open={() => edit({ saved: skill })} reload={list.reload} />
              ))}
            </ul>
            {editing && (
              <EditSkill
                {...editing}
                route="/api/skills"
                taken={skills.map(({ name }) => name)}
                done={() => list.reload().then(close)}
                close={close}
              />
            )}
          </>
        )}
      </Loaded>
    </Sheet>
  );
}

function SkillItem({ skill, open, reload }: { skill: Skill; open(): void; reload(): Promise<void> }) {
  const { name, scope, description, files } = skill;
  return (
    <Item
      icon={ICON}
      title={
        <>
          {name} {scope === "platform" && <Badge>Platform</Badge>}
          {files.length > 0 && <Badge>{count(files.length, "file")}</Badge>}
        </>
      }
      lead={description + leftOut(skill)}
      actions={
        <>
          <Button label={`Open ${name}`} onClick={open}>
            Open
          </Button>
          {scope !== "platform" && (
            <Confirm
              action="Delete"
              subject={`the skill ${name}`}
              onConfirm={() => api.delete(path`/api/skills/${name}`).then(reload)}
            >
              Versions that used it can no longer be rolled back to.
            </Confirm>
          )}
        </>
      }
    />
  );
}
