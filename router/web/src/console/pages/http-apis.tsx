import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { withEntry } from "../agent/draft";
import { api, LIST_SECONDS, path, useLoad } from "../api";
import { changeTools, type HttpApi, type HttpTool, ICON } from "../http/api";
import { EditApi } from "../http/EditApi";
import { EditTool } from "../http/EditTool";
import { TestTool } from "../http/TestTool";
import type { Page } from "../plugin";
import { Button } from "../ui/Button";
import { Card, Empty, Item, Loaded, Sheet } from "../ui/blocks";
import { Confirm } from "../ui/Dialog";
import { ICONS } from "../ui/Icon";
import "../http/http.css";

export default {
  path: "http-apis",
  title: "HTTP APIs",
  right: "read",
  menu: { group: "Resources", order: 25, icon: ICON },
  View,
} satisfies Page;

function View() {
  const list = useLoad("/api/http-apis", LIST_SECONDS);
  const [dialog, open] = useState<ComponentChildren>();
  const close = () => open(undefined);
  const done = () => list.reload().then(close);
  const taken = list.data?.http_apis.map(({ name }) => name) ?? [];
  return (
    <Sheet
      title="HTTP APIs"
      lead="Your own REST APIs as tools. A credential takes effect at once, an edited tool at each agent's next publish."
      actions={
        <Button kind="primary" icon={ICONS.plus} onClick={() => open(<EditApi {...{ taken, done, close }} />)}>
          New API
        </Button>
      }
    >
      <Loaded from={list}>
        {({ http_apis: apis }) =>
          apis.length ? (
            apis.map((saved) => <Api key={saved.name} reload={list.reload} {...{ saved, open, done, close }} />)
          ) : (
            <Empty
              icon={ICON}
              title="No APIs yet"
              lead="Pick calls from an OpenAPI file, or describe them in a form. Test them here, then allow them in an agent's settings."
            />
          )
        }
      </Loaded>
      {dialog}
    </Sheet>
  );
}

interface Props {
  saved: HttpApi;
  open(dialog: ComponentChildren): void;
  reload(): Promise<void>;
  done(): Promise<void>;
  close(): void;
}

function Api({ saved, open, reload, done, close }: Props) {
  const { name, url, secrets, tools } = saved;
  const editTool = (tool?: string) => open(<EditTool of={saved} saved={tool} done={done} close={close} />);
  return (
    <Card
      title={name}
      lead={<span class="wrapped">{`${url}${secrets.length ? " · credential stored" : ""}`}</span>}
      actions={
        <>
          <Button icon={ICONS.plus} label={`New tool of ${name}`} onClick={() => editTool()}>
            New tool
          </Button>
          <Button label={`Edit ${name}`} onClick={() => open(<EditApi taken={[]} {...{ saved, done, close }} />)}>
            Edit
          </Button>
          <Confirm
            action="Delete"
            subject={`the API ${name}`}
            onConfirm={() => api.delete(path`/api/http-apis/${name}`).then(done)}
          >
            Its tools and its credential are deleted too. Versions that used it can no longer be rolled back to.
          </Confirm>
        </>
      }
    >
      {!Object.keys(tools).length && (
        <p class="muted">No tools yet. Add one, or pick from an OpenAPI file under Edit.</p>
      )}
      <ul class="list">
        {Object.entries(tools).map(([own, tool]) => (
          <Item
            key={own}
            title={own}
            lead={
              <>
                <code>{`${tool.method} ${tool.path}`}</code> {tool.description?.split("\n")[0]?.slice(0, 160)}
              </>
            }
            actions={
              <>
                <Button
                  label={`Test ${own}`}
                  onClick={() =>
                    open(<TestTool of={name} name={own} filled={saved.filled[own]} {...{ tool, reload, close }} />)
                  }
                >
                  Test
                </Button>
                <Button label={`Edit the tool ${own}`} onClick={() => editTool(own)}>
                  Edit
                </Button>
                <Confirm
                  action="Delete"
                  subject={`the tool ${own}`}
                  onConfirm={() => changeTools(name, (all) => withEntry<HttpTool>(all, own, undefined)).then(done)}
                >
                  Published versions keep it. A draft that names it cannot be published until it is taken out.
                </Confirm>
              </>
            }
          />
        ))}
      </ul>
    </Card>
  );
}
