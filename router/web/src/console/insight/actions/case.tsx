import { SaveAsCase } from "../../replay/SaveAsCase";
import type { Action } from "../unanswered";

export default {
  order: 20,
  right: "edit",
  View: ({ entry }) => <SaveAsCase agent={entry.agent} session={entry.session_id} message={entry.message_id} />,
} satisfies Action;
