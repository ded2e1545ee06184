// The credentials of an HTTP API or an MCP server. What is stored is shown by name, and stays unless it is changed.

import type { ShownCredentials } from "../../server";
import { Button } from "../ui/Button";
import { Note } from "../ui/blocks";
import { Check, Select, Text } from "../ui/fields";
import { ICONS } from "../ui/Icon";
import "./boxed.css";

const PLACES = [
  ["headers", "In a header"],
  ["query", "In the query"],
] as const;
const SENT_IN = [
  ["header", "In a header (Basic)"],
  ["body", "In the request's form"],
] as const;
const SEALED = "It is stored encrypted, and never shown again.";
const KEPT = "Leave it empty to keep the stored one.";

type Place = (typeof PLACES)[number][0];

export interface Key {
  place: Place;
  name: string;
  value: string;
  /** How its value begins, such as "Bearer ". */
  scheme?: string;
  /** It was stored when the dialog opened, so an empty value must not drop it. */
  wasStored?: boolean;
}

interface Client {
  token_url: string;
  client_id: string;
  client_secret: string;
  scope: string;
  sent_in: (typeof SENT_IN)[number][0];
  /** A line for each, as `name=value`. */
  fields: string;
}

export interface Entered {
  keys: Key[];
  usesClient: boolean;
  client: Client;
}

export function entered(stored?: ShownCredentials): Entered {
  const keys = PLACES.flatMap(([place]) =>
    (stored?.[place] ?? []).map((name): Key => ({ place, name, value: "", wasStored: true })),
  );
  const fields = Object.entries(stored?.client?.fields ?? {}).map((pair) => pair.join("="));
  const client = { token_url: "", client_id: "", scope: "", sent_in: "header" as const, ...stored?.client };
  return {
    keys: keys.length ? keys : [{ place: "headers", name: "Authorization", value: "" }],
    usesClient: Boolean(stored?.client),
    client: { ...client, client_secret: "", fields: fields.join("\n") },
  };
}

/** The fields to save. A secret that is null is kept by the server. */
export function toSave(value: Entered) {
  const keys = value.keys.filter((key) => isInUse(key, value) && (key.value || key.wasStored));
  const named = keys.map(({ place, name }) => `${place} ${place === "headers" ? name.toLowerCase() : name}`.trim());
  const twice = keys.find((_, index) => named.indexOf(named[index] ?? "") < index);
  if (twice) throw new Error(`Two credentials are named “${twice.name}”.`);
  const at = (wanted: Place) => {
    const pairs = keys.flatMap(({ place, name, value }) => (place === wanted ? [[name.trim(), value || null]] : []));
    return pairs.length ? Object.fromEntries(pairs) : null;
  };
  const { client, usesClient } = value;
  return {
    headers: at("headers"),
    query: at("query"),
    client_credentials: usesClient
      ? { ...client, client_secret: client.client_secret || null, fields: parseFields(client.fields) }
      : null,
  };
}

interface Props {
  value: Entered;
  onChange(value: Entered): void;
  /** Left out for a new API or server. */
  stored?: ShownCredentials;
  isSameUrl: boolean;
  takesQuery?: boolean;
}

/** The headers and query fields. */
export function Keys({ value, onChange, stored, isSameUrl, takesQuery }: Props) {
  const { keys } = value;
  const setKeys = (keys: Key[]) => onChange({ ...value, keys });
  const keepable = isSameUrl ? stored : undefined;
  const hasStored = stored?.client || stored?.headers.length || stored?.query.length;
  return (
    <>
      {Boolean(hasStored) && !isSameUrl && (
        <Note tone="warn">Stored credentials do not follow to another URL. Enter them again, or remove them.</Note>
      )}
      {keys.map(
        (key, index) =>
          isInUse(key, value) && (
            <KeyFields
              key={index}
              value={key}
              isKept={Boolean(keepable?.[key.place].includes(key.name.trim()))}
              takesQuery={takesQuery}
              onChange={(changed) => setKeys(keys.with(index, changed))}
              remove={() => setKeys(keys.toSpliced(index, 1))}
            />
          ),
      )}
      <div class="row">
        <Button icon={ICONS.plus} onClick={() => setKeys([...keys, { place: "headers", name: "", value: "" }])}>
          {takesQuery ? "Add a header or query field" : "Add a header"}
        </Button>
      </div>
    </>
  );
}

export function Credentials(props: Props) {
  const { value, onChange, stored, isSameUrl } = props;
  const { usesClient, client } = value;
  const keepable = isSameUrl ? stored : undefined;
  return (
    <>
      <Keys {...props} />
      <Check
        label="Sign in with OAuth 2 client credentials"
        hint="Stellwerk fetches access tokens, and sends them in place of an Authorization header."
        value={usesClient}
        onChange={(usesClient) => onChange({ ...value, usesClient })}
      />
      {usesClient && (
        <ClientFields
          value={client}
          isKept={keepable?.client?.token_url === client.token_url && keepable.client.client_id === client.client_id}
          onChange={(client) => onChange({ ...value, client })}
        />
      )}
    </>
  );
}

interface FieldsProps<T> {
  value: T;
  isKept: boolean;
  onChange(value: T): void;
}

function KeyFields(props: FieldsProps<Key> & { takesQuery?: boolean; remove(): void }) {
  const { value: key, isKept, takesQuery, onChange, remove } = props;
  const scheme = key.scheme ?? (isAuthorization(key) ? "Bearer " : "");
  return (
    <fieldset class="stack boxed">
      <legend>{key.name || "New credential"}</legend>
      <div class="columns">
        {takesQuery && (
          <Select
            label="The credential goes"
            options={PLACES}
            value={key.place}
            onChange={(place) => onChange({ ...key, place })}
          />
        )}
        <Text
          label="Under the name"
          required={Boolean(key.value || key.wasStored)}
          value={key.name}
          onChange={(name) => onChange({ ...key, name, scheme: undefined })}
        />
      </div>
      <Text
        label="Credential"
        type="password"
        autocomplete="new-password"
        hint={`${scheme ? `The whole value, such as “${scheme}…”. ` : ""}${isKept ? KEPT : SEALED}`}
        required={key.wasStored && !isKept}
        value={key.value}
        onChange={(value) => onChange({ ...key, value })}
      />
      <div class="row end">
        <Button kind="quiet" icon={ICONS.bin} label={`Remove the credential ${key.name}`} onClick={remove} />
      </div>
    </fieldset>
  );
}

function ClientFields({ value: client, isKept, onChange }: FieldsProps<Client>) {
  const part = (field: Exclude<keyof Client, "sent_in">) => ({
    value: client[field],
    onChange: (text: string) => onChange({ ...client, [field]: text }),
  });
  return (
    <fieldset class="stack boxed">
      <legend>OAuth 2 client</legend>
      <Text label="Token URL" placeholder="https://login.example.com/oauth/token" required {...part("token_url")} />
      <div class="columns">
        <Text label="Client id" required {...part("client_id")} />
        <Text
          label="Client secret"
          type="password"
          autocomplete="new-password"
          hint={isKept ? KEPT : SEALED}
          required={!isKept}
          {...part("client_secret")}
        />
        <Text label="Scope" hint="Optional. Put spaces between several." {...part("scope")} />
        <Select
          label="The id and secret go"
          options={SENT_IN}
          value={client.sent_in}
          onChange={(sent_in) => onChange({ ...client, sent_in })}
        />
      </div>
      <Text
        label="Further fields"
        rows={2}
        hint="Optional, one on each line. The team can read them."
        placeholder="audience=https://shop.example.com"
        {...part("fields")}
      />
    </fieldset>
  );
}

function isAuthorization({ place, name }: Key): boolean {
  return place === "headers" && name.trim().toLowerCase() === "authorization";
}

/** An access token takes the place of the Authorization header. */
function isInUse(key: Key, { usesClient }: Entered): boolean {
  return !(usesClient && isAuthorization(key));
}

function parseFields(text: string): Record<string, string> {
  const pairs = text.split("\n").flatMap((line, index) => {
    const [, name, value] = line.trim().match(/^([^=\s]+)\s*=\s*(.+)$/) ?? [];
    if (line.trim() && !name) throw new Error(`Line ${index + 1} of the further fields is not like “name=value”.`);
    return name ? [[name, value]] : [];
  });
  return Object.fromEntries(pairs);
}
