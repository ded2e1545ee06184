import { fieldsExcept, useBodySchema, type Values } from "../schema";
import { Fold } from "../ui/blocks";
import { SchemaFields } from "../ui/SchemaFields";

export const PROFILE_ROUTE = "/api/profiles/{name}";

const FIRST = ["base_url", "model", "api_key"];
const HINTS = {
  api_key: "It is stored encrypted, and sent only to this URL. A local server may need none.",
  headers: 'More headers, such as `{"X-Key": "…"}`. Stored ones are not shown, and `{}` removes them.',
};

export function ProfileFields(props: { values: Values; stored?: string[]; onChange(changed: Values): void }) {
  const schema = useBodySchema("put", PROFILE_ROUTE);
  return (
    <>
      <SchemaFields {...props} schema={schema} hints={HINTS} names={FIRST} />
      <Fold title="More settings">
        <SchemaFields {...props} schema={schema} names={fieldsExcept(schema, FIRST)} />
      </Fold>
    </>
  );
}
