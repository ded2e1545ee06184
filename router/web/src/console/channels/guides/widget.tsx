import type { Guide } from "../../plugin";
import { Copy } from "../../ui/Copy";
import { CHAT_HINTS } from "../channel";

export default {
  kind: "widget",
  title: "Website widget",
  summary: "A chat bubble on your own site.",
  order: 20,
  icon: "M5 5h14a1 1 0 0 1 1 1v12a1 1 0 0 1-1 1H5a1 1 0 0 1-1-1V6a1 1 0 0 1 1-1zM4 9h16M14 13h3v3h-3z",
  fields: ["allowed_origins", "title", "greeting", "suggestions", "color", "position"],
  hidden: ["previews"],
  hints: CHAT_HINTS,
  isLocal: true,
  steps: () => [
    "Name the sites that may show it, and choose how it looks.",
    "Save, and paste the snippet into those sites' pages.",
  ],
  Use: ({ channel }) => (
    <>
      <Copy label="Embed snippet" value={`${channel.snippet}`} />
      <p class="hint">
        To show the chat inside an element instead of as a bubble, add <code>data-target="#its-id"</code>.
      </p>
    </>
  ),
} satisfies Guide;
