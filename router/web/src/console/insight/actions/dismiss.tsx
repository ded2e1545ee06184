import { api } from "../../api";
import { Button } from "../../ui/Button";
import { ICONS } from "../../ui/Icon";
import type { Action } from "../unanswered";

export default {
  order: 90,
  right: "edit",
  View: ({ entry, reload }) => (
    <Button
      kind="quiet"
      icon={ICONS.check}
      label="Take off the list"
      onClick={() => api.delete(`/api/unanswered/${entry.id}`).then(reload)}
    />
  ),
} satisfies Action;
