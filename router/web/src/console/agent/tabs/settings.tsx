import found from "all:../sections";
import { api } from "../../api";
import { useMe } from "../../me";
import { inOrder, type Section, type Tab } from "../../plugin";
import { go } from "../../route";
import { fieldsExcept, useBodySchema } from "../../schema";
import { Card, Effect } from "../../ui/blocks";
import { Confirm } from "../../ui/Dialog";
import { unfold } from "../../ui/Form";
import { SchemaFields } from "../../ui/SchemaFields";
import { Problems } from "../Diff";
import { DRAFT_ROUTE } from "../draft";
import { type Editor, useValidation } from "../editor";

const SECTIONS = inOrder<Section>(found);

export default { path: "", title: "Settings", order: 10, View } satisfies Tab;

function View({ editor }: { editor: Editor }) {
  const me = useMe();
  const form = useValidation(editor);
  const placed = SECTIONS.flatMap(({ fields }) => fields);
  const rest = fieldsExcept(useBodySchema("put", DRAFT_ROUTE), placed);
  const more: Section = { title: "More settings", order: 0, fields: rest, effect: "publish", summary: () => "" };
  const remove = async () => {
    await api.delete(editor.url);
    editor.discard();
    setTimeout(go, 0, "/agents");
  };
  return (
    <div class="stack">
      <Problems problems={editor.agent.problems} lead="The draft can neither run nor be published:" />
      <form class="stack" ref={form} onInvalidCapture={unfold} onSubmit={(event) => event.preventDefault()}>
        {[...SECTIONS, ...(rest.length ? [more] : [])].map((section) => (
          <SectionCard key={section.title} section={section} editor={editor} />
        ))}
      </form>
      {me.rights.includes("own") && (
        <div class="row end">
          <Confirm
            plain="Delete the agent"
            action="Delete"
            subject={`the agent ${editor.agent.name}`}
            onConfirm={remove}
          >
            Its versions, keys and all its sessions are deleted with it. This cannot be undone.
          </Confirm>
        </div>
      )}
    </div>
  );
}

function SectionCard({ section, editor }: { section: Section; editor: Editor }) {
  const { title, fields, effect, summary, View } = section;
  const schema = useBodySchema("put", DRAFT_ROUTE);
  const body = View ? (
    <View agent={editor.agent.name} draft={editor.draft} change={editor.change} />
  ) : (
    <SchemaFields schema={schema} names={fields} values={editor.draft} onChange={editor.change} />
  );
  if (!summary) {
    return (
      <Card title={title} actions={<Effect when={effect} />}>
        {body}
      </Card>
    );
  }
  return (
    <details class="card folded">
      <summary>
        <h2>{title}</h2>
        <span class="muted small clipped">{summary(editor.draft)}</span>
        <Effect when={effect} />
      </summary>
      <div class="stack">{body}</div>
    </details>
  );
}
