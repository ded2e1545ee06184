import type { ComponentChildren } from "preact";
import type { Loading } from "../api";
import { Button } from "../ui/Button";
import { Loaded } from "../ui/blocks";

interface Props<Item> {
  found: Loading<Item[]> & { more?(): Promise<void> };
  /** Said when there are none. */
  none: string;
  /** The page at which each has its own address. */
  page: string;
  chosen?: string;
  children(item: Item): ComponentChildren;
}

/** The list beside a conversation. One that comes again on a later page is shown once. */
export function Results<Item extends { id: string }>({ found, none, page, chosen, children }: Props<Item>) {
  return (
    <div class="session-results">
      <Loaded from={found}>
        {(items) => (
          <>
            {!items.length && (
              <p class="empty muted" role="status">
                {none}
              </p>
            )}
            <ul>
              {items
                .filter(({ id }, place) => items.findIndex((other) => other.id === id) === place)
                .map((item) => (
                  <li key={item.id}>
                    <a href={`#/${page}/${item.id}`} aria-current={item.id === chosen ? "page" : undefined}>
                      {children(item)}
                    </a>
                  </li>
                ))}
            </ul>
            {found.more && <Button onClick={found.more}>Show older</Button>}
          </>
        )}
      </Loaded>
    </div>
  );
}
