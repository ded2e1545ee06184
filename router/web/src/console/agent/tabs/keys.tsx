import { Keys } from "../../keys/Keys";
import type { Tab } from "../../plugin";

export default {
  path: "keys",
  title: "API keys",
  order: 30,
  View: ({ editor }) => <Keys agent={editor.agent} title="API keys" />,
} satisfies Tab;
