import type { ComponentChildren } from "preact";
import { useTitle } from "../route";
import { Logo } from "../ui/Icon";

/** The frame of the pages that need no sign-in. */
export function Entrance({ title, children }: { title: string; children: ComponentChildren }) {
  useTitle(title);
  return (
    <main class="entrance">
      <Logo />
      <div class="card stack">
        <h1>{title}</h1>
        {children}
      </div>
    </main>
  );
}
