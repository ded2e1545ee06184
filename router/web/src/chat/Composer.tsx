// The input box. It is never disabled during a reply.

import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { FileLabel } from "./Attachments";
import type { Conversation, State } from "./conversation";
import { fileSize } from "./files";
import { IconButton } from "./Icon";
import { runningReply } from "./transcript";
import { Refusal } from "./transport";
import { filled, type Wording } from "./words";

const WAITING_CHARACTERS = 8192;
const MOST_FILES = 10;
const LARGEST_FILE_MB = 25;

/** Safari ends a composition just before the keydown of the Enter that ended it. */
const AFTER_COMPOSITION_MS = 50;

interface Props {
  conversation: Conversation;
  state: State;
  wording: Wording;
  placeholder?: string;
}

export function Composer({ conversation, state, wording, placeholder }: Props) {
  const { language, words } = wording;
  const { text, files } = state.input;
  const { transport } = conversation;
  const box = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  const composedAt = useRef(Number.NEGATIVE_INFINITY);
  const [fileProblem, setFileProblem] = useState("");
  const running = Boolean(runningReply(state));

  useLayoutEffect(() => {
    if (!box.current) return;
    box.current.style.height = "";
    if (text) box.current.style.height = `${box.current.scrollHeight}px`;
  }, [text]);

  useEffect(() => {
    const noted = (event: Event) => {
      composedAt.current = event.timeStamp;
    };
    box.current?.addEventListener("compositionend", noted);
  }, []);

  function send() {
    conversation.send();
    setFileProblem("");
    box.current?.focus();
  }

  function stop() {
    conversation.stop();
    box.current?.focus();
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    if (event.keyCode !== 229 && event.timeStamp - composedAt.current > AFTER_COMPOSITION_MS) send();
  }

  function attach(event: Event, list?: FileList | null) {
    if (!transport.upload || !list?.length) return;
    event.preventDefault();
    const large = [...list].filter((file) => file.size > LARGEST_FILE_MB * 2 ** 20);
    const all = [...files, ...[...list].filter((file) => !large.includes(file))];
    conversation.edit({ files: all.slice(0, MOST_FILES) });
    const problems = large.map((file) => filled(words.file_too_large, { name: file.name, limit: LARGEST_FILE_MB }));
    if (all.length > MOST_FILES) problems.push(filled(words.too_many_files, { limit: MOST_FILES }));
    setFileProblem(problems.join(" "));
    box.current?.focus();
  }

  function reason(problem: unknown): string {
    if (!(problem instanceof Refusal)) return words.unreachable;
    const length = [...text].length;
    if (problem.code !== "message_too_long" || !running || length <= WAITING_CHARACTERS) return problem.message;
    return filled(words.too_long_now, {
      length: length.toLocaleString(language),
      limit: WAITING_CHARACTERS.toLocaleString(language),
    });
  }

  const problem = state.problem ? reason(state.problem) : fileProblem || state.ended?.message;
  return (
    <>
      {problem && (
        <p class="chat-problem" role="alert">
          {problem}
        </p>
      )}
      <form
        class="chat-composer"
        onDragOver={(event) => transport.upload && event.preventDefault()}
        onDrop={(event) => attach(event, event.dataTransfer?.files)}
      >
        {files.length > 0 && (
          <ul class="chat-files">
            {files.map((file) => (
              <li class="chat-file">
                <FileLabel name={file.name} note={fileSize(file.size)} />
                <IconButton
                  icon="close"
                  label={filled(words.remove, { name: file.name })}
                  onClick={() => conversation.edit({ files: files.filter((other) => other !== file) })}
                />
              </li>
            ))}
          </ul>
        )}
        <textarea
          ref={box}
          rows={1}
          dir="auto"
          value={text}
          aria-label={words.message}
          placeholder={placeholder ?? words.placeholder}
          enterkeyhint="send"
          onInput={(event) => conversation.edit({ text: event.currentTarget.value })}
          onKeyDown={onKeyDown}
          // A spreadsheet copies a picture of the cells along with their text.
          onPaste={(event) => event.clipboardData?.getData("text/plain") || attach(event, event.clipboardData?.files)}
        />
        {transport.upload && (
          <>
            <input
              ref={picker}
              type="file"
              multiple
              hidden
              onChange={(event) => {
                attach(event, event.currentTarget.files);
                event.currentTarget.value = "";
              }}
            />
            <IconButton icon="attach" label={words.attach} onClick={() => picker.current?.click()} />
          </>
        )}
        {running && transport.stop && <IconButton class="chat-stop" icon="stop" label={words.stop} onClick={stop} />}
        <IconButton
          class="chat-send"
          icon="send"
          label={words.send}
          onClick={send}
          disabled={!text.trim() && !files.length}
        />
      </form>
    </>
  );
}
