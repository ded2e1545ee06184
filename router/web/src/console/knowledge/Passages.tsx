import type { Hit } from "../../server";
import { Badge } from "../ui/blocks";

/** `found` also names each passage's document, and `ways` how it was found. */
export function Passages({ hits, found, ways }: { hits: Hit[]; found?: boolean; ways?: boolean }) {
  return (
    <ol class="passages">
      {hits.map(({ title, heading, link, text, found_by }) => (
        <li>
          <div class="row small">
            {found && (
              <strong>
                {link ? (
                  <a href={link} target="_blank" rel="noreferrer">
                    {title}
                  </a>
                ) : (
                  title
                )}
              </strong>
            )}
            {!text.startsWith(heading) && <span class="muted">{heading}</span>}
            {ways && found_by.map((way) => <Badge>By {way}</Badge>)}
          </div>
          <p class="passage-text">{text}</p>
        </li>
      ))}
    </ol>
  );
}
