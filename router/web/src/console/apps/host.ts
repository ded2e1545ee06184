// The console's side of the MCP Apps protocol, for one view. It is large, and so is loaded with the first app.

import type { AppAnswer } from "../../server";
import type { Drawing } from "./app";
import "./jitless";
import { AppBridge, type McpUiHostContext, PostMessageTransport } from "@modelcontextprotocol/ext-apps/app-bridge";
import type { Conversation } from "../../chat/conversation";
import { saveFile } from "../../chat/files";
import { api, ask, withQuery } from "../api";
import { type Decision, type Mode, type Wish, WORKSPACE } from "./app";

interface Surroundings {
  /** The view's address in the admin API. */
  url: string;
  /** It is Stellwerk's own app, so what it asks for are the person's own clicks. */
  isOurs: boolean;
  conversation: Conversation;
  modes: Mode[];
  mode(): Mode;
  setMode(mode: Mode): void;
  setHeight(pixels: number): void;
  /** Declines by itself once the app has stopped waiting. */
  consult(wish: Wish, signal: AbortSignal): Promise<Decision>;
  ready(): void;
  close(): void;
}

export interface Host {
  /** Tells the app of a change in its mode, size or theme. */
  update(): void;
  /** Gives the app a moment to finish. */
  teardown(): Promise<void>;
}

const TALLEST_INLINE = 640;
const LONGEST_CONTEXT = 20_000;

const COLOURS = {
  "--color-background-primary": "--bg",
  "--color-background-secondary": "--bg-sunken",
  "--color-background-tertiary": "--bg-muted",
  "--color-text-primary": "--text",
  "--color-text-secondary": "--text-muted",
  "--color-border-primary": "--border",
  "--font-sans": "--font",
  "--font-mono": "--font-mono",
};

type Blocks = { type: string; text?: string }[];

export async function host(frame: HTMLIFrameElement, drawing: Drawing, around: Surroundings): Promise<Host> {
  const dark = matchMedia("(prefers-color-scheme: dark)");
  const theme = getComputedStyle(document.documentElement);
  const variables = Object.fromEntries(
    Object.entries(COLOURS).map(([its, ours]) => [its, theme.getPropertyValue(ours)]),
  );
  const { name, description, parameters } = drawing.tool;
  const context = (): McpUiHostContext => ({
    theme: dark.matches ? "dark" : "light",
    styles: { variables: variables as never },
    displayMode: around.mode(),
    availableDisplayModes: around.modes,
    containerDimensions:
      around.mode() === "inline"
        ? { width: frame.clientWidth, maxHeight: TALLEST_INLINE }
        : { width: frame.clientWidth, height: frame.clientHeight },
    locale: navigator.language,
    timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone,
    platform: "web",
    toolInfo: { tool: { name, description, inputSchema: parameters } },
  });
  const capabilities = {
    serverTools: {},
    serverResources: {},
    openLinks: {},
    downloadFile: {},
    logging: {},
    message: { text: {} },
    updateModelContext: { text: {}, structuredContent: {} },
  };
  const bridge = new AppBridge(null, { name: "Stellwerk", version: "1" }, capabilities, { hostContext: context() });
  const isBeingUsed = () => navigator.userActivation.isActive && document.activeElement === frame;

  bridge.oncalltool = ({ name, arguments: given }, { mcpReq: { signal } }) => callTool(name, given, signal, around);
  bridge.onreadresource = ({ uri }) => api.get(withQuery(`${around.url}/resource`, { uri }));
  bridge.onmessage = async ({ content }) => {
    const { conversation } = around;
    const text = textOf(content);
    if (!text) return { isError: true };
    // A message speaks in the person's name. Unless they are using the app, it only waits in the input box.
    if (isBeingUsed()) conversation.send(text);
    else if (conversation.state.input.text) return { isError: true };
    else conversation.edit({ text });
    return {};
  };
  let told: string | undefined;
  let telling: Promise<unknown> = Promise.resolve();
  // One after another, so that the model is left with the last.
  const tell = () => {
    const done = telling.then(() => told === undefined || api.put(`${around.url}/context`, { text: told }));
    telling = done.catch(() => {});
    return done;
  };
  // Opening the chat in another tab tells the model that no workspace is open.
  const tellAgain = () => void (name === WORKSPACE && tell().catch(() => {}));
  addEventListener("focus", tellAgain);
  bridge.onupdatemodelcontext = async ({ content, structuredContent }) => {
    const text = [textOf(content ?? []), JSON.stringify(structuredContent)].filter(Boolean).join("\n");
    told = [...text].slice(0, LONGEST_CONTEXT).join("");
    await tell();
    return {};
  };
  bridge.onopenlink = async ({ url }, { mcpReq: { signal } }) => {
    const isWeb = /^https?:\/\//i.test(url) && URL.canParse(url);
    return { isError: !isWeb || (await around.consult({ link: new URL(url).href }, signal)) === "decline" };
  };
  bridge.ondownloadfile = async ({ contents }, { mcpReq: { signal } }) => {
    // A link would have the console fetch an address of the app's choosing, so only embedded content is saved.
    const files = contents.flatMap((part) => (part.type === "resource" ? [fileOf(part.resource)] : []));
    if (!files.length || files.length < contents.length) return { isError: true };
    const wish = { files: files.map(({ name }) => name) };
    if (!around.isOurs && (await around.consult(wish, signal)) === "decline") return { isError: true };
    for (const file of files) saveFile(file, file.name);
    return {};
  };
  bridge.onrequestdisplaymode = async ({ mode }) => {
    const granted = around.modes.includes(mode) && (mode === around.modes[0] || isBeingUsed());
    if (granted) around.setMode(mode);
    return { mode: granted ? mode : around.mode() };
  };
  bridge.addEventListener("sizechange", ({ height }) => height && around.setHeight(Math.min(height, TALLEST_INLINE)));
  bridge.addEventListener("loggingmessage", ({ data }) => console.debug(`App ${name}:`, data));
  bridge.addEventListener("requestteardown", around.close);
  bridge.addEventListener("sandboxready", () => {
    bridge.sendSandboxResourceReady({ html: drawing.html, permissions: drawing.ui.permissions });
  });

  const update = () => bridge.setHostContext(context());
  const sizes = new ResizeObserver(update);
  let isReady = false;
  bridge.addEventListener("initialized", async () => {
    isReady = true;
    around.ready();
    await bridge.sendToolInput({ arguments: drawing.arguments });
    await bridge.sendToolResult(drawing.result);
    sizes.observe(frame);
    dark.addEventListener("change", update);
  });

  const inside = frame.contentWindow as Window;
  await bridge.connect(new PostMessageTransport(inside, inside));
  frame.src = drawing.sandbox;
  return {
    update: () => isReady && update(),
    async teardown() {
      sizes.disconnect();
      removeEventListener("focus", tellAgain);
      dark.removeEventListener("change", update);
      if (isReady) await bridge.teardownResource({}, { timeout: 1000 }).catch(() => {});
      isReady = false;
      await bridge.close();
      await telling;
    },
  };
}

/** The server decides what needs approval. The app can only name a tool and its arguments. */
async function callTool(tool: string, given: unknown, signal: AbortSignal, { url, consult }: Surroundings) {
  const send = async (approval?: Decision): Promise<AppAnswer & { result: Drawing["result"] }> =>
    (await ask(`${url}/tool-calls`, { method: "POST", json: { tool, arguments: given, approval }, signal })).json();
  const answer = await send();
  if (!answer.question) return answer.result;
  const decision = await consult({ question: answer.question }, signal);
  if (decision !== "decline") return (await send(decision)).result;
  return { content: [{ type: "text" as const, text: "The person declined this call." }], isError: true };
}

/** It is named after the last part of its URI. */
function fileOf(resource: { uri: string } & ({ text: string } | { blob: string })): File {
  const content = "text" in resource ? resource.text : Uint8Array.from(atob(resource.blob), (it) => it.charCodeAt(0));
  return new File([content], decodeURIComponent(resource.uri.split("/").at(-1) || "download"));
}

function textOf(content: Blocks): string {
  return content.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n");
}
