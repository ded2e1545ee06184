import { useState } from "preact/hooks";
import type { Get } from "../../server";
import { api, path, saveResource, useLoad } from "../api";
import { count, freeName } from "../format";
import { useBodySchema, type Values } from "../schema";
import { Button } from "../ui/Button";
import { Badge, Card, Fold, Item, Loaded, Note, Time } from "../ui/blocks";
import { Confirm, Dialog } from "../ui/Dialog";
import { Form } from "../ui/Form";
import { ICONS } from "../ui/Icon";
import { SchemaFields } from "../ui/SchemaFields";
import { type Source, urlOf } from "./base";

const STATES = {
  waiting: <Badge>Waiting</Badge>,
  running: <Badge tone="accent">Fetching</Badge>,
  ready: <Badge tone="good">Up to date</Badge>,
  failed: <Badge tone="bad">Failed</Badge>,
};

export function Sources({ base }: { base: string }) {
  const list = useLoad<Get<"/api/knowledge/{name}/sources">>(`${urlOf(base)}/sources`, 2);
  const [editing, edit] = useState<{ source?: Source }>();
  const add = (
    <Button icon={ICONS.plus} onClick={() => edit({})}>
      Web source
    </Button>
  );
  return (
    <Card title="Web sources" lead="A help centre's address or sitemap. Its pages are kept up to date." actions={add}>
      <Loaded from={list}>
        {({ sources }) => (
          <ul class="list">
            {sources.map((source) => (
              <Row key={source.name} base={base} source={source} edit={() => edit({ source })} changed={list.reload} />
            ))}
          </ul>
        )}
      </Loaded>
      {editing && (
        <Edit
          base={base}
          name={editing.source?.name ?? freeName("web", list.data?.sources.map(({ name }) => name) ?? [])}
          source={editing.source}
          saved={list.reload}
          close={() => edit(undefined)}
        />
      )}
    </Card>
  );
}

function Row({ base, source, edit, changed }: { base: string; source: Source; edit(): void; changed(): unknown }) {
  const { state, pages, fetched, refreshed_at, error, problems, settings } = source;
  const url = path`/api/knowledge/${base}/sources/${source.name}`;
  return (
    <Item
      title={
        <>
          {settings.url} {STATES[state]}
        </>
      }
      lead={
        <>
          {count(pages, "page")}
          {(state === "running" || refreshed_at) && " · "}
          {state === "running" ? `${fetched} fetched so far` : refreshed_at && <Time seconds={refreshed_at} />}
        </>
      }
      actions={
        <>
          <Button
            icon={ICONS.again}
            label={`Refresh ${settings.url}`}
            onClick={() => api.post(`${url}/refresh`).then(changed)}
          />
          <Button label={`Edit ${settings.url}`} onClick={edit}>
            Edit
          </Button>
          <Confirm action="Delete" subject={settings.url} onConfirm={() => api.delete(url).then(changed)}>
            Its pages leave the base at once.
          </Confirm>
        </>
      }
    >
      {(error || problems.length > 0) && (
        <>
          {error && <Note tone="bad">{error} Nothing was removed.</Note>}
          {problems.length > 0 && (
            <Fold title={count(problems.length, "remark")}>
              {problems.map((problem) => (
                <p class="small">{problem}</p>
              ))}
            </Fold>
          )}
        </>
      )}
    </Item>
  );
}

function Edit(props: { base: string; name: string; source?: Source; saved(): unknown; close(): void }) {
  const schema = useBodySchema("put", "/api/knowledge/{name}/sources/{source}");
  const [values, setValues] = useState<Values>(props.source?.settings ?? {});
  const save = async () => {
    await saveResource(path`/api/knowledge/${props.base}/sources/${props.name}`, values, props.source);
    await props.saved();
    props.close();
  };
  const hints = { refresh_hours: "How often its pages are fetched anew." };
  return (
    <Dialog title={props.source ? "Edit the web source" : "New web source"} onClose={props.close}>
      <Form submit="Save and fetch" onSubmit={save}>
        <SchemaFields
          schema={schema}
          values={values}
          hints={hints}
          onChange={(changed) => setValues({ ...values, ...changed })}
        />
      </Form>
    </Dialog>
  );
}
