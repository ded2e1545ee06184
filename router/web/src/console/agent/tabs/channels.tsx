import { Channels } from "../../channels/Channels";
import type { Tab } from "../../plugin";

export default {
  path: "channels",
  title: "Channels",
  order: 20,
  View: ({ editor }) => <Channels agents={[editor.agent]} only={editor.agent.name} />,
} satisfies Tab;
