import type { ComponentChildren } from "preact";
import type { Choice } from "../server";
import { AttachmentView } from "./Attachments";
import type { Conversation } from "./conversation";
import { IconButton } from "./Icon";
import { CopyButton, completed, Markdown } from "./Markdown";
import { Cards, Choices } from "./Parts";
import type { Message, Rating } from "./transport";
import type { Wording } from "./words";

interface Props {
  conversation: Conversation;
  message: Message;
  wording: Wording;
  /** Whether it is a reply that is still being written. */
  running?: boolean;
  /** What became of it, in words. */
  mark?: string;
  /** Missing if its choices cannot be pressed. */
  onPress?(choice: Choice): void;
  missingPicture?: string;
  above?: ComponentChildren;
  below?: ComponentChildren;
}

export function Bubble({ conversation, message, wording, running, mark, above, below, ...props }: Props) {
  const { role, text, speaker, created_at, cards = [], choices = [] } = message;
  const { words } = wording;
  const { transport } = conversation;
  const isMine = role !== "notice" && (role === "user") === (conversation.role === "user");
  const author = speaker ?? (role === "user" && isMine ? words.you : words[role]);
  const isNamed = Boolean(speaker) || role === "staff" || (role === "assistant" && isMine);
  const thumb = (rating: Rating) => (
    <IconButton
      icon={rating}
      label={words[rating]}
      pressed={message.rating === rating}
      onClick={() => conversation.rate(message, message.rating === rating ? null : rating)}
    />
  );
  if (role === "prompt") {
    return (
      <div class="chat-message chat-prompt">
        <details>
          <summary>
            {author}: <bdi>{text.split("\n", 1)[0]}</bdi>
          </summary>
          <div class="chat-plain" dir="auto">
            {text}
          </div>
        </details>
        {below && <div class="chat-below">{below}</div>}
      </div>
    );
  }
  return (
    <div class={`chat-message chat-${role} ${isMine ? "chat-mine" : ""}`} aria-busy={running}>
      <div class={isNamed ? "chat-author" : "visually-hidden"}>{author}</div>
      {above}
      {message.attachments?.map((attachment) => (
        <AttachmentView attachment={attachment} transport={transport} words={words} />
      ))}
      {(text || running) && (
        <div class="chat-bubble" dir="auto">
          {role === "user" ? (
            <div class="chat-plain">{text}</div>
          ) : (
            text && <Markdown text={running ? completed(text) : text} words={words} />
          )}
          {running && (
            <span class="chat-typing" role="img" aria-label={words.writing}>
              <i />
              <i />
              <i />
            </span>
          )}
        </div>
      )}
      {cards.length > 0 && <Cards cards={cards} words={words} missingPicture={props.missingPicture} />}
      {choices.length > 0 && <Choices choices={choices} words={words} onPress={props.onPress} />}
      {mark && <div class="chat-mark">{mark}</div>}
      {role === "assistant" && created_at > 0 && !isMine && (
        <div class="chat-actions">
          {transport.rate && [thumb("up"), thumb("down")]}
          <CopyButton text={text} words={words} />
        </div>
      )}
      {below && <div class="chat-below">{below}</div>}
    </div>
  );
}
