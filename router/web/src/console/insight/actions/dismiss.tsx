import { Button } from "../../ui/Button";
import { ICONS } from "../../ui/Icon";
import type { Action } from "../unanswered";

export default {
  order: 90,
  right: "edit",
  View: ({ done }) => <Button kind="quiet" icon={ICONS.check} label="Take off the list" onClick={done} />,
} satisfies Action;
