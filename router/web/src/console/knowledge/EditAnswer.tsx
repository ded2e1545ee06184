import { useState } from "preact/hooks";
import type { Document, SavedAnswer } from "../../server";
import { api, ifUnchanged, path, saveResource, useLoad } from "../api";
import { Loaded } from "../ui/blocks";
import { Dialog } from "../ui/Dialog";
import { Form } from "../ui/Form";
import { Text } from "../ui/fields";
import { urlOf } from "./base";

interface Props {
  base: string;
  /** Left out for a new one. */
  document?: Document;
  saved(): unknown;
  close(): void;
}

export function isAnswer({ name, source }: Document): boolean {
  return !source && /^answer-[0-9a-f]{12}\.txt$/.test(name);
}

export function EditAnswer({ base, document, ...props }: Props) {
  const answers = `${urlOf(base)}/answers`;
  return (
    <Dialog title={document ? "Edit the question and answer" : "New question and answer"} onClose={props.close}>
      {document ? <Stored {...props} url={answers + path`/${document.name}`} /> : <Fields {...props} url={answers} />}
    </Dialog>
  );
}

type FieldsProps = Pick<Props, "saved" | "close"> & { url: string; stored?: SavedAnswer };

function Stored(props: FieldsProps) {
  return <Loaded from={useLoad<SavedAnswer>(props.url)}>{(stored) => <Fields {...props} stored={stored} />}</Loaded>;
}

function Fields({ url, stored, saved, close }: FieldsProps) {
  const [seen] = useState(stored); // A later reading is not what the fields were filled from.
  const [question, setQuestion] = useState(seen?.question ?? "");
  const [answer, setAnswer] = useState(seen?.answer ?? "");
  const [link, setLink] = useState(seen?.link ?? "");
  const save = async () => {
    const values = { question, answer, link: link.trim() || null };
    await (seen ? saveResource(url, values, seen) : api.post(url, values, ifUnchanged()));
    await saved();
    close();
  };
  return (
    <Form submit={seen ? "Save" : "Add"} onSubmit={save}>
      <Text label="Question" required maxLength={1000} value={question} onChange={setQuestion} />
      <Text label="Answer" required rows={5} value={answer} onChange={setAnswer} />
      <Text label="Link" hint="Optional. A reply that uses the answer links to it." value={link} onChange={setLink} />
    </Form>
  );
}
