import { useRef, useState } from "preact/hooks";
import { ask, explain, path } from "../api";
import { Button } from "../ui/Button";
import { Note } from "../ui/blocks";
import { ICONS } from "../ui/Icon";

const ENDINGS = ".pdf,.docx,.odt,.pptx,.md,.markdown,.txt,.html,.htm,.csv,.tsv,.xlsx,.xlsm,.xls,.ods";

/** Sends files one after the other. A refused one does not stop the rest. */
export function Uploads({ base, prepare, changed }: { base: string; prepare?(): unknown; changed(): unknown }) {
  const input = useRef<HTMLInputElement>(null);
  const [left, setLeft] = useState(0);
  const [over, setOver] = useState(false);
  const [refusals, setRefusals] = useState<string[]>([]);
  async function send(files: File[]) {
    setRefusals([]);
    setLeft((count) => count + files.length);
    for (const file of files) {
      try {
        await prepare?.();
        await ask(path`/api/knowledge/${base}/documents/${file.name}`, { method: "PUT", body: file });
        await changed();
      } catch (error) {
        setRefusals((earlier) => [...earlier, `${file.name}: ${explain(error)}`]);
      }
      setLeft((count) => count - 1);
    }
  }
  const drag = (event: DragEvent) => {
    event.preventDefault();
    setOver(event.type === "dragover");
    if (event.type === "drop") void send([...(event.dataTransfer?.files ?? [])]);
  };
  const chosen = ({ currentTarget }: { currentTarget: HTMLInputElement }) => {
    void send([...(currentTarget.files ?? [])]);
    currentTarget.value = "";
  };
  return (
    <>
      {/* biome-ignore lint/a11y/noStaticElementInteractions: the button inside does the same. */}
      <div class={`drop-zone stack ${over ? "over" : ""}`} onDragOver={drag} onDragLeave={drag} onDrop={drag}>
        <input ref={input} type="file" accept={ENDINGS} multiple hidden onChange={chosen} />
        <div>
          <Button icon={ICONS.publish} onClick={() => input.current?.click()}>
            Choose files
          </Button>
        </div>
        <p class="muted small" role="status">
          {left
            ? `Importing: ${left} to go…`
            : "Or drop them here: PDF, Word, Markdown, text, HTML, CSV or Excel, up to 50 MB. The same name replaces a file."}
        </p>
      </div>
      {refusals.map((refusal) => (
        <Note tone="bad">{refusal}</Note>
      ))}
    </>
  );
}
