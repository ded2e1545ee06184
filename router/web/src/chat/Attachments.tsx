import { useEffect, useState } from "preact/hooks";
import type { Attachment } from "../server";
import { fileSize, saveFile } from "./files";
import { Icon } from "./Icon";
import type { Transport } from "./transport";
import type { Words } from "./words";

/** Not SVG: opened from a blob URL, it could run a script as this origin. */
const PICTURE = /^image\/(png|jpeg|gif|webp|avif)$/;

interface Props {
  attachment: Attachment;
  transport: Transport;
  words: Words;
}

/** A picture is shown, and any other file is saved on a click. */
export function AttachmentView({ attachment, transport, words }: Props) {
  const { id, name, media_type, size } = attachment;
  const [picture, setPicture] = useState<string>();
  const [failed, setFailed] = useState(false);

  async function load(): Promise<Blob | undefined> {
    const blob = await transport.download?.(attachment).catch(() => undefined);
    setFailed(!blob);
    return blob;
  }

  const save = () => load().then((blob) => blob && saveFile(blob, name));

  useEffect(() => {
    if (!id || !transport.download || !PICTURE.test(media_type)) return;
    const loading = load().then((blob) => blob && URL.createObjectURL(new Blob([blob], { type: media_type })));
    loading.then(setPicture);
    return () => void loading.then((url) => url && URL.revokeObjectURL(url));
  }, [id, transport]);

  return (
    <button
      type="button"
      class={picture ? "chat-picture" : "chat-file"}
      disabled={!id || !transport.download}
      onClick={save}
    >
      {picture ? (
        <img src={picture} alt={name} onError={() => setPicture(undefined)} />
      ) : (
        <FileLabel name={name} note={failed ? words.download_failed : fileSize(size)} />
      )}
    </button>
  );
}

export function FileLabel({ name, note }: { name: string; note: string }) {
  return (
    <>
      <Icon name="file" />
      <bdi>{name}</bdi>
      <small>{note}</small>
    </>
  );
}
