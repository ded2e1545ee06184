// The menu, and the page that the address names.

import found from "all:./pages";
import { useEffect, useErrorBoundary, useRef, useState } from "preact/hooks";
import { keepUnsentFor } from "../chat/unsent";
import { api } from "./api";
import { Banners } from "./Banners";
import { inWords } from "./format";
import { useMe } from "./me";
import type { Page } from "./plugin";
import { Button } from "./ui/Button";
import { Note, Sheet } from "./ui/blocks";
import { ICONS, Icon, Logo } from "./ui/Icon";
import "./shell.css";

const GROUPS = ["Work", "Resources", "Organisation"];
const PAGES = (found as Page[]).toSorted((a, b) => (a.menu?.order ?? 0) - (b.menu?.order ?? 0));

export function Shell({ route }: { route: string[] }) {
  const me = useMe();
  const allowed = PAGES.filter((page) => me.rights.includes(page.right));
  const groups = GROUPS.map((name) => ({ name, pages: allowed.filter((page) => page.menu?.group === name) }));
  const [path = groups[0]?.pages[0]?.path, ...rest] = route;
  const page = PAGES.find((candidate) => candidate.path === path);
  const [menuOpen, setMenuOpen] = useState(false);
  const main = useRef<HTMLElement>(null);
  useEffect(() => {
    if (!main.current?.contains(document.activeElement)) main.current?.focus();
    main.current?.scrollTo(0, 0);
  }, [path]);

  const link = (to: string) => ({
    href: `#/${to}`,
    "aria-current": to === path ? ("page" as const) : undefined,
    onClick: () => setMenuOpen(false),
  });
  const signOut = async () => {
    await api.post("/api/sign-out");
    keepUnsentFor("console", undefined);
    location.reload();
  };
  return (
    <div class="shell">
      <Banners />
      <header class={`side ${menuOpen ? "open" : ""}`}>
        <div class="side-top">
          <Logo />
          <button
            type="button"
            class="button quiet square"
            aria-label="Menu"
            aria-expanded={menuOpen}
            onClick={() => setMenuOpen(!menuOpen)}
          >
            <Icon path={menuOpen ? ICONS.close : ICONS.menu} />
          </button>
        </div>
        <nav aria-label="Main">
          {groups.map(
            ({ name, pages }, place) =>
              pages.length > 0 && (
                <div class="side-group">
                  {place > 0 && <p>{name}</p>}
                  {pages.map(({ path, title, menu }) => (
                    <a {...link(path)}>
                      <Icon path={menu?.icon ?? ""} /> {title} {menu?.Count && <menu.Count />}
                    </a>
                  ))}
                </div>
              ),
          )}
          <div class="side-me">
            <a {...link("account")}>
              <span class="avatar" aria-hidden="true">
                {[...me.name][0]}
              </span>
              <span>
                <span class="clipped">{me.name}</span>
                <small>{inWords(me.role)}</small>
              </span>
            </a>
            <Button kind="quiet" icon={ICONS.leave} label="Sign out" onClick={signOut} />
          </div>
        </nav>
      </header>
      <main ref={main} tabIndex={-1}>
        {!page && <Sheet title="There is no such page" lead={<a href="#/">Go to the start</a>} />}
        {page && !allowed.includes(page) && (
          <Sheet
            title={page.title}
            lead={`This page is not open to the role “${me.role}”. An owner can change your role.`}
          />
        )}
        {page && allowed.includes(page) && <Guarded key={page.path} page={page} rest={rest} />}
      </main>
    </div>
  );
}

/** A fault in one page leaves the menu working. */
function Guarded({ page, rest }: { page: Page; rest: string[] }) {
  const [fault] = useErrorBoundary((error) => console.error(error));
  if (!fault) return <page.View rest={rest} />;
  return (
    <Sheet title={page.title}>
      <Note tone="bad">This page could not be shown. If the server was upgraded, reloading will help.</Note>
    </Sheet>
  );
}
