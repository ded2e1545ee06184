// Our MCP App: the desk's own components. Their requests go to the host as tool calls.

import "../theme/theme.css";
import "../console/ui/ui.css";
import "../console/sessions/sessions.css";
import "../console/contacts/contacts.css";
import "../console/desk/desk.css";
import "./workspace.css";
import { App } from "@modelcontextprotocol/ext-apps";
import { render } from "preact";
import { saveFilesWith } from "../chat/files";
import { ask, explain, useLoad } from "../console/api";
import { Workplace } from "../console/desk/Workplace";
import { MeContext } from "../console/me";
import archives from "../console/pages/archives";
import { SessionList } from "../console/sessions/SessionList";
import { SessionView } from "../console/sessions/SessionView";
import { Loaded, Note } from "../console/ui/blocks";
import { Toasts, toast } from "../console/ui/toast";

interface Relayed {
  status: number;
  type: string;
  disposition: string;
  body: string;
}

const app = new App({ name: "Stellwerk", version: "1" }, {}, { autoResize: false });
const root = document.getElementById("app") as HTMLElement;

window.fetch = async (path, { method = "GET", headers, body, signal } = {}) => {
  const last_event_id = new Headers(headers).get("Last-Event-ID") ?? "";
  const call =
    method === "GET"
      ? { name: "workspace_read", arguments: { path, last_event_id } }
      : { name: "workspace_act", arguments: { method, path, body: body ?? "" } };
  const result = await app.callServerTool(call, { signal: signal ?? undefined });
  if (result.isError) return Response.json({ error: { message: textOf(result) } }, { status: 403 });
  const answer = result.structuredContent as unknown as Relayed;
  const bytes = Uint8Array.from(atob(answer.body), (character) => character.charCodeAt(0));
  const described = { "Content-Type": answer.type, "Content-Disposition": answer.disposition };
  return new Response(bytes, { status: answer.status, headers: described });
};

function textOf({ content }: { content: { type: string; text?: string }[] }): string {
  return content.map((block) => block.text ?? "").join("\n");
}

/** Through the host, since the sandbox allows no download. */
async function save(content: Blob, name: string) {
  const reader = new FileReader();
  await new Promise((onloadend) => Object.assign(reader, { onloadend }).readAsDataURL(content));
  const blob = String(reader.result).split(",").at(-1) ?? "";
  const resource = { uri: `file:///${encodeURIComponent(name)}`, mimeType: content.type || undefined, blob };
  const { isError } = await app
    .downloadFile({ contents: [{ type: "resource", resource }] })
    .catch(() => ({ isError: true }));
  if (isError) toast("The file was not saved. You can also get it in the console.", "bad");
}

saveFilesWith(save);

async function download(url: string) {
  const response = await ask(url);
  const name = response.headers.get("Content-Disposition")?.match(/filename\*=UTF-8''(.+)/i)?.[1];
  await save(await response.blob(), decodeURIComponent(name ?? "download"));
}

/** As in the console's addresses. */
interface Place {
  page: "sessions" | "desk" | "archives";
  id?: string;
}

function Workspace({ page, id }: Place) {
  const me = useLoad("/api/me");
  return (
    <Loaded from={me}>
      {(known) => (
        <MeContext.Provider value={{ ...known, reload: me.reload }}>
          {page === "archives" && <archives.View rest={id ? [id] : []} />}
          {page !== "archives" && !id && <SessionList />}
          {page !== "archives" && id && (
            <main class="session">
              {page === "desk" ? <Workplace key={id} id={id} changed={() => {}} /> : <SessionView key={id} id={id} />}
            </main>
          )}
          <Toasts />
        </MeContext.Provider>
      )}
    </Loaded>
  );
}

function show({ page, id }: Place) {
  render(<Workspace page={page} id={id} />, root);
  const kind = page === "archives" ? "archived session" : "session";
  const text = `The person has ${id ? `the ${kind} ${id}` : `the list of ${kind}s`} open.`;
  app.updateModelContext({ content: [{ type: "text", text }] }).catch(() => {});
}

// The frame has no address of its own, so links are followed here or by the host.
addEventListener("click", (event) => {
  const href = (event.target as Element).closest("a")?.getAttribute("href");
  if (!href) return;
  event.preventDefault();
  const [, page, id] = href.split("/");
  if (href.startsWith("http")) app.openLink({ url: href });
  else if (page === "api") download(href).catch((error) => toast(explain(error), "bad"));
  else if (page === "sessions" || page === "desk" || page === "archives") show({ page, id });
  else toast("That page is only in the console.");
});

app.addEventListener("toolresult", (result) => {
  if (result.isError) render(<Note tone="bad">{textOf(result)}</Note>, root);
  else show({ page: "sessions", id: (result.structuredContent as { session_id?: string }).session_id });
});

function follow(context?: { theme?: string }) {
  if (context?.theme) document.documentElement.dataset.theme = context.theme;
}

app.addEventListener("hostcontextchanged", follow);
app.onteardown = () => {
  render(null, root);
  return {};
};
app.connect().then(() => {
  follow(app.getHostContext());
  app.sendSizeChanged({ height: 600 });
});
