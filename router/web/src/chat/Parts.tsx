// What a reply carries beside its text: choices and cards. All their texts are plain.

import { useState } from "preact/hooks";
import type { Card, Choice } from "../server";
import type { Words } from "./words";

interface ChoicesProps {
  choices: Choice[];
  words: Words;
  onPress?(choice: Choice): void;
}

export function Choices({ choices, words, onPress }: ChoicesProps) {
  return (
    <fieldset class="chat-choices" aria-label={words.choices}>
      {choices.map((choice) => (
        <button
          key={choice.id}
          type="button"
          dir="auto"
          disabled={!onPress}
          // The second click of a double click may land on the next question, which nobody has read yet.
          onClick={({ detail }) => detail < 2 && onPress?.(choice)}
        >
          {choice.label}
        </button>
      ))}
    </fieldset>
  );
}

export function Cards({ cards, words, missingPicture }: { cards: Card[]; words: Words; missingPicture?: string }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
    <ul class="chat-cards" tabIndex={0} aria-label={words.cards}>
      {cards.map((card) => (
        <CardView card={card} missingPicture={missingPicture} />
      ))}
    </ul>
  );
}

/** The page's Content-Security-Policy names the hosts from which a picture loads. */
function CardView({ card: { title, text, image, link }, missingPicture }: { card: Card; missingPicture?: string }) {
  const [hasFailed, setFailed] = useState(false);
  const target = link && /^https?:\/\//i.test(link) && URL.canParse(link) ? new URL(link) : undefined;
  return (
    <li dir="auto">
      {image && !hasFailed && (
        <img loading="lazy" referrerpolicy="no-referrer" src={image} alt="" onError={() => setFailed(true)} />
      )}
      {hasFailed && missingPicture && <small>{missingPicture}</small>}
      <strong>
        {target ? (
          <a href={target.href} target="_blank" rel="noopener noreferrer nofollow">
            {title}
          </a>
        ) : (
          title
        )}
      </strong>
      {text && <p>{text}</p>}
      {target && <small class="chat-card-host">{target.host}</small>}
    </li>
  );
}
