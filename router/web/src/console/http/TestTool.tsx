import { useState } from "preact/hooks";
import type { Tried } from "../../server";
import { ask, explain, path } from "../api";
import { Note } from "../ui/blocks";
import { Copy } from "../ui/Copy";
import { Dialog } from "../ui/Dialog";
import { Form } from "../ui/Form";
import { Text } from "../ui/fields";
import { toast } from "../ui/toast";
import { AnswerFields } from "./AnswerFields";
import { argumentsOf, asJson, type HttpTool, takesText } from "./api";

interface Props {
  of: string;
  name: string;
  tool: HttpTool;
  /** The arguments that a stored credential fills. */
  filled?: string[];
  reload(): Promise<void>;
  close(): void;
}

export function TestTool({ of, name, tool, filled = [], reload, close }: Props) {
  const [named, setNamed] = useState(tool.answer_fields ?? []);
  const [texts, setTexts] = useState<Record<string, string>>({});
  const [tried, setTried] = useState<Tried>();
  const all = argumentsOf(tool);
  for (const own of filled) delete all[own];
  const saved = async (fields: string[]) => {
    await reload();
    setNamed(fields);
    setTried(undefined);
    toast("Saved. Agents get the change with their next publish.");
  };
  const member = (own: string, text: string) => {
    try {
      return `${JSON.stringify(own)}: ${asJson(text, all[own]?.accepts)}`;
    } catch (error) {
      throw new Error(`${own}: ${explain(error)}`);
    }
  };
  const send = async () => {
    setTried(undefined);
    // The body is put together as text, since a long id would be rounded on its way through a number.
    const given = Object.entries(texts).flatMap(([own, text]) => (text ? [member(own, text)] : []));
    const body = `{"arguments": {${given.join(", ")}}}`;
    const request = { method: "POST", body, headers: { "Content-Type": "application/json" } };
    setTried(await (await ask(path`/api/http-apis/${of}/tools/${name}/test`, request)).json());
  };
  return (
    <Dialog title={`Test ${name}`} wide onClose={close}>
      <Form submit="Send" onSubmit={send}>
        {tool.method !== "GET" && (
          <Note tone="warn">This sends a real {tool.method} request, which may change data.</Note>
        )}
        <div class="fields">
          {Object.entries(all).map(([own, { description, required, place, accepts }]) => (
            <Text
              key={own}
              label={own}
              hint={description?.slice(0, 160)}
              placeholder={takesText(accepts) ? "" : `${accepts?.type ?? "Any value"}, as JSON`}
              required={required || place === "path"}
              value={texts[own] ?? ""}
              onChange={(text) => setTexts({ ...texts, [own]: text })}
            />
          ))}
        </div>
        {filled.length > 0 && <p class="muted small">The stored credential fills {filled.join(", ")}.</p>}
        {tried && (
          <>
            <Note tone={tried.ok ? "good" : "bad"}>
              <p class="wrapped">
                {tried.status ? `HTTP ${tried.status} in ${tried.milliseconds} ms` : (tried.cause ?? "No answer")}
              </p>
              {tried.request && <code class="wrapped">{tried.request}</code>}
            </Note>
            <Copy label="What the model would get" value={tried.result} />
          </>
        )}
      </Form>
      {tried && tried.fields.length > 0 && <AnswerFields {...{ of, name, named, saved }} found={tried.fields} />}
    </Dialog>
  );
}
