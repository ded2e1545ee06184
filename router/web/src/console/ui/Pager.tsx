import { useEffect } from "preact/hooks";
import { Button } from "./Button";

export const PAGE = 20;

interface Props {
  offset: number;
  /** How many items came for this page. Ask for `PAGE + 1`, so that it shows whether there is a next one. */
  found: number;
  go(offset: number): void;
}

/** Steps back from a page whose items have all gone. */
export function Pager({ offset, found, go }: Props) {
  useEffect(() => {
    if (offset && !found) go(offset - PAGE);
  }, [offset, found]);
  if (!offset && found <= PAGE) return null;
  return (
    <div class="row end">
      <Button disabled={!offset} onClick={() => go(offset - PAGE)}>
        Previous
      </Button>
      <Button disabled={found <= PAGE} onClick={() => go(offset + PAGE)}>
        Next
      </Button>
    </div>
  );
}
