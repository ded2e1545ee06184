// Our MCP App: the desk's own components. Their requests go to the host as tool calls.

import "../theme/theme.css";
import "../console/ui/ui.css";
import "../console/sessions/sessions.css";
import "../console/contacts/contacts.css";
import "../console/desk/desk.css";
import "./workspace.css";
import { App } from "@modelcontextprotocol/ext-apps";
import { render } from "preact";
import { useLoad } from "../console/api";
import { Workplace } from "../console/desk/Workplace";
import { MeContext } from "../console/me";
import { SessionList } from "../console/sessions/SessionList";
import { SessionView } from "../console/sessions/SessionView";
import { Loaded, Note } from "../console/ui/blocks";
import { Toasts } from "../console/ui/toast";

interface Relayed {
  status: number;
  type: string;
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
  return new Response(bytes, { status: answer.status, headers: { "Content-Type": answer.type } });
};

function textOf({ content }: { content: { type: string; text?: string }[] }): string {
  return content.map((block) => block.text ?? "").join("\n");
}

function Workspace({ id, onDesk }: { id?: string; onDesk: boolean }) {
  const me = useLoad("/api/me");
  return (
    <Loaded from={me}>
      {(known) => (
        <MeContext.Provider value={{ ...known, reload: me.reload }}>
          {id ? (
            <main class="session">
              {onDesk ? <Workplace key={id} id={id} changed={() => {}} /> : <SessionView key={id} id={id} />}
            </main>
          ) : (
            <SessionList />
          )}
          <Toasts />
        </MeContext.Provider>
      )}
    </Loaded>
  );
}

function show(id?: string, onDesk = false) {
  render(<Workspace id={id} onDesk={onDesk} />, root);
  const text = id ? `The person has the session ${id} open.` : "The person has the list of sessions open.";
  app.updateModelContext({ content: [{ type: "text", text }] }).catch(() => {});
}

// The frame has no address of its own, so links are followed here or by the host.
addEventListener("click", (event) => {
  const href = (event.target as Element).closest("a")?.getAttribute("href");
  if (!href) return;
  event.preventDefault();
  const [, page, id] = href.split("/");
  if (href.startsWith("http")) app.openLink({ url: href });
  else if (page === "sessions" || page === "desk") show(id, page === "desk");
});

app.addEventListener("toolresult", (result) => {
  if (result.isError) render(<Note tone="bad">{textOf(result)}</Note>, root);
  else show((result.structuredContent as { session_id?: string }).session_id);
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
