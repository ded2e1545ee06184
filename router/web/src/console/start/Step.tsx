import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

/** It takes the focus, since the button that led here is gone. */
export function Step({ title, lead, children }: { title: string; lead: string; children: ComponentChildren }) {
  const heading = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => heading.current?.focus(), []);
  return (
    <section class="card stack step">
      <div>
        <h2 ref={heading} tabIndex={-1}>
          {title}
        </h2>
        <p class="muted">{lead}</p>
      </div>
      {children}
    </section>
  );
}
