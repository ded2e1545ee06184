import { useState } from "preact/hooks";
import { changedMeanwhile } from "../api";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Form } from "../ui/Form";
import { Check, NewName, refuseTaken, Select, Text } from "../ui/fields";
import { ICONS } from "../ui/Icon";
import { ListField } from "../ui/ListField";
import { type Argument, argumentsOf, changeTools, type HttpApi, type HttpTool } from "./api";
import "../servers/boxed.css";

const METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"] as const;
const PLACES = [
  ["query", "In the query"],
  ["field", "As a field of the body"],
  ["body", "As the whole body"],
  ["header", "As a header"],
  ["cookie", "As a cookie"],
] as const;
const TYPES = [
  ["string", "Text"],
  ["integer", "Whole number"],
  ["number", "Number"],
  ["boolean", "Yes or no"],
  ["array", "List"],
  ["object", "Object"],
] as const;
const ENCODINGS = [
  ["json", "JSON"],
  ["form", "Form"],
  ["multipart", "Multipart form"],
  ["text", "Text"],
] as const;
const PLAIN = { style: null, separator: null };
/** The ways to write a list or an object in a query or form, each with the argument's style and separator. */
const NOTATIONS: Record<string, Argument> = {
  "id=1&id=2, an object as JSON": PLAIN,
  "id=1,2": { style: null, separator: "," },
  "id[0]=1&filter[state]=open": { style: "deepObject", separator: null },
  "id=1&id=2&state=open": { style: "form", separator: null },
  JSON: { style: "json", separator: null },
};

type Row = [name: string, argument: Argument];

interface Props {
  of: HttpApi;
  /** Left out for a new tool. */
  saved?: string;
  done(): Promise<void>;
  close(): void;
}

export function EditTool({ of, saved = "", done, close }: Props) {
  const [name, setName] = useState(saved);
  const [tool, setTool] = useState<HttpTool>(of.tools[saved] ?? { method: "GET", path: "" });
  const [rows, setRows] = useState<Row[]>(
    Object.entries(argumentsOf(tool)).filter(([, { place }]) => place !== "path"),
  );
  const set = (fields: Partial<HttpTool>) => setTool({ ...tool, ...fields });
  const inPath = Object.entries(argumentsOf(tool)).filter(
    ([own, { place, sent_as }]) => place === "path" && tool.path.includes(`{${sent_as ?? own}}`),
  );
  const save = async () => {
    const all = [...inPath, ...rows];
    const twice = all.find(([own], place) => all.findIndex(([other]) => other === own) < place);
    if (twice) throw new Error(`Two arguments are named “${twice[0]}”.`);
    await changeTools(of.name, (tools) => {
      if (!saved) refuseTaken(name, Object.keys(tools));
      else if (JSON.stringify(tools[saved]) !== JSON.stringify(of.tools[saved])) throw changedMeanwhile("this tool");
      return { ...tools, [name]: { ...tool, arguments: Object.fromEntries(all) } };
    });
    await done();
  };
  return (
    <Dialog title={saved ? `Edit ${saved}` : `New tool of ${of.name}`} wide onClose={close}>
      <Form submit="Save" onSubmit={save}>
        {!saved && <NewName value={name} onChange={setName} />}
        <Text
          label="Description"
          hint="Tells the model what the tool does and when to use it."
          rows={2}
          value={tool.description ?? ""}
          onChange={(description) => set({ description })}
        />
        <div class="columns">
          <Select
            label="Method"
            options={METHODS}
            value={tool.method ?? "GET"}
            onChange={(method) => set({ method })}
          />
          <Text
            label="Path"
            hint="Each {name} becomes an argument."
            placeholder="/customers/{customer}/orders"
            required
            value={tool.path}
            onChange={(path) => set({ path })}
          />
        </div>
        {inPath.map((row) => (
          <ArgumentFields
            key={row[0]}
            row={row}
            onChange={([own, argument]) => set({ arguments: { ...tool.arguments, [own]: argument } })}
          />
        ))}
        {rows.map((row, place) => (
          <ArgumentFields
            key={place}
            row={row}
            inForm={tool.encoding === "form" || tool.encoding === "multipart"}
            onChange={(changed) => setRows(rows.with(place, changed))}
            remove={() => setRows(rows.toSpliced(place, 1))}
          />
        ))}
        <div class="row">
          <Button
            icon={ICONS.plus}
            onClick={() => setRows([...rows, ["", { place: tool.method === "GET" ? "query" : "field" }]])}
          >
            Add an argument
          </Button>
        </div>
        {rows.some(([, { place }]) => place === "field" || place === "body") && (
          <div class="columns">
            <Select
              label="The body is sent as"
              options={ENCODINGS}
              value={tool.encoding ?? "json"}
              onChange={(encoding) => set({ encoding, media_type: null })}
            />
            <Text
              label="Media type"
              hint="Optional, such as application/merge-patch+json."
              value={tool.media_type ?? ""}
              onChange={(text) => set({ media_type: text || null })}
            />
          </div>
        )}
        <ListField
          label="Fields of the answer"
          hint="The model gets only these, or all if there are none. Test lets you tick them in a real answer."
          placeholder="status, items.name"
          value={tool.answer_fields ?? []}
          onChange={(answer_fields) => set({ answer_fields })}
        />
        <Check
          label="Running it twice does no harm, so it may be retried"
          value={Boolean(tool.safe)}
          onChange={(safe) => set({ safe })}
        />
      </Form>
    </Dialog>
  );
}

interface ArgumentProps {
  row: Row;
  inForm?: boolean;
  onChange(row: Row): void;
  /** Left out for one that stands in the path. */
  remove?(): void;
}

function ArgumentFields({ row, inForm, onChange, remove }: ArgumentProps) {
  const [name, argument] = row;
  const set = (fields: Argument) => onChange([name, { ...argument, ...fields }]);
  const type = [argument.accepts ? (argument.accepts.type ?? "any") : "string"].flat().join(" or ");
  const { place = "query", style = null, separator = null } = argument;
  const hasNotation = /array|object|any/.test(type) && (place === "query" || (place === "field" && inForm));
  const notation = Object.entries(NOTATIONS).find(([, its]) => its.style === style && its.separator === separator);
  return (
    <fieldset class="stack boxed">
      <legend>{remove ? name || "New argument" : `{${name}}`}</legend>
      <div class="columns">
        {remove && <Text label="Argument" required value={name} onChange={(own) => onChange([own, argument])} />}
        {remove && (
          <Select label="Sent" options={PLACES} value={place} onChange={(place) => set({ place, ...PLAIN })} />
        )}
        <Select
          label="Type"
          options={TYPES}
          value={type}
          onChange={(type) => set({ accepts: { type }, ...(hasNotation && PLAIN) })}
        />
        {hasNotation && (
          <Select
            label="Written as"
            options={Object.keys(NOTATIONS)}
            value={notation?.[0] ?? "As it was saved"}
            onChange={(chosen) => set(NOTATIONS[chosen] ?? {})}
          />
        )}
        <Text label="Meaning" value={argument.description ?? ""} onChange={(description) => set({ description })} />
      </div>
      {remove && (
        <div class="row apart">
          <Check label="Required" value={Boolean(argument.required)} onChange={(required) => set({ required })} />
          <Button kind="quiet" icon={ICONS.bin} label={`Remove the argument ${name}`} onClick={remove} />
        </div>
      )}
    </fieldset>
  );
}
