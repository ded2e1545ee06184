import type { ComponentChildren } from "preact";
import { ICONS, Icon } from "../ui/Icon";

interface Props {
  title: string;
  lead?: ComponentChildren;
  /** The way to the list, on a screen that is too narrow for both. */
  back: { href: string; label: string };
  /** Its buttons. */
  children?: ComponentChildren;
}

/** The bar above a conversation. */
export function Head({ title, lead, back, children }: Props) {
  return (
    <div class="session-head">
      <a class="button quiet square" href={back.href} aria-label={back.label}>
        <Icon path={ICONS.back} />
      </a>
      <div>
        <h2 class="clipped">{title}</h2>
        {lead && <p class="muted small">{lead}</p>}
      </div>
      {children}
    </div>
  );
}
