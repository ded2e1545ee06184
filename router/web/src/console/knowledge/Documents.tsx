import { useState } from "preact/hooks";
import type { Document, Get } from "../../server";
import { api, path, useLoad, useSettled, withQuery } from "../api";
import { count } from "../format";
import { Button } from "../ui/Button";
import { Card, Item, Loaded, Note, Time } from "../ui/blocks";
import { Confirm, Dialog } from "../ui/Dialog";
import { Text } from "../ui/fields";
import { ICONS } from "../ui/Icon";
import { PAGE, Pager } from "../ui/Pager";
import { type Base, urlOf } from "./base";
import { EditAnswer, isAnswer } from "./EditAnswer";
import { Passages } from "./Passages";
import { Uploads } from "./Uploads";

export function Documents({ base, changed }: { base: Base; changed(): unknown }) {
  const [filter, setFilter] = useState("");
  const [offset, setOffset] = useState(0);
  const [reading, read] = useState<Document>();
  const [answering, answer] = useState<{ document?: Document }>();
  const url = withQuery(`${urlOf(base.name)}/documents`, { q: useSettled(filter), offset, limit: PAGE + 1 });
  const list = useLoad<Get<"/api/knowledge/{name}/documents">>(url, 2);
  const reload = () => Promise.all([list.reload(), changed()]);
  const narrow = (text: string) => {
    setFilter(text);
    setOffset(0);
  };
  const add = (
    <Button icon={ICONS.plus} onClick={() => answer({})}>
      Question and answer
    </Button>
  );
  return (
    <Card title="Documents" actions={add}>
      <Uploads base={base.name} changed={reload} />
      {(base.documents > PAGE || filter) && <Text label="Filter by name" value={filter} onChange={narrow} />}
      <Loaded from={list}>
        {({ documents, imports }) => (
          <>
            <ul class="list">
              {imports.map(({ name, progress }) => (
                <Item title={name} actions={<progress aria-label={`Importing ${name}`} value={progress} />} />
              ))}
              {documents.slice(0, PAGE).map((document) => (
                <Row
                  key={document.id}
                  base={base.name}
                  document={document}
                  read={() => read(document)}
                  edit={() => answer({ document })}
                  deleted={reload}
                />
              ))}
            </ul>
            {filter && !documents.length && <p class="muted">No document fits this filter.</p>}
            <Pager offset={offset} found={documents.length} go={setOffset} />
          </>
        )}
      </Loaded>
      {reading && <Reader base={base.name} document={reading} close={() => read(undefined)} />}
      {answering && <EditAnswer {...answering} base={base.name} saved={reload} close={() => answer(undefined)} />}
    </Card>
  );
}

function Row(props: { base: string; document: Document; read(): void; edit(): void; deleted(): unknown }) {
  const { name, title, source, passages, note, updated_at } = props.document;
  const remove = () => api.delete(path`/api/knowledge/${props.base}/documents/${name}`).then(props.deleted);
  return (
    <Item
      title={title}
      lead={
        <>
          {name} · {count(passages, "passage")} · <Time seconds={updated_at} />
        </>
      }
      actions={
        <>
          <Button label={`Read ${name}`} onClick={props.read}>
            Read
          </Button>
          {isAnswer(props.document) && (
            <Button label={`Edit the answer to “${title}”`} onClick={props.edit}>
              Edit
            </Button>
          )}
          {!source && (
            <Confirm action="Delete" subject={name} onConfirm={remove}>
              Agents stop finding it at once.
            </Confirm>
          )}
        </>
      }
    >
      {props.document.outdated && !source && <Note tone="warn">An earlier release read it. Upload it again.</Note>}
      {note && <Note tone="warn">{note}</Note>}
    </Item>
  );
}

function Reader({ base, document, close }: { base: string; document: Document; close(): void }) {
  const [offset, setOffset] = useState(0);
  const query = { document: document.name, source: document.source, offset, limit: PAGE + 1 };
  return (
    <Dialog title={document.title} wide onClose={close}>
      <Loaded from={useLoad<Get<"/api/knowledge/{name}/passages">>(withQuery(`${urlOf(base)}/passages`, query))}>
        {({ passages }) => (
          <>
            <Passages hits={passages.slice(0, PAGE)} />
            <Pager offset={offset} found={passages.length} go={setOffset} />
          </>
        )}
      </Loaded>
    </Dialog>
  );
}
