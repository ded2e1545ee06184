// A setting is declared once, on the server. Forms take its type, limits and help from the OpenAPI document.

import { createContext } from "preact";
import { useContext } from "preact/hooks";

export type Values = Record<string, unknown>;

export interface Schema {
  $ref?: string;
  anyOf?: Schema[];
  oneOf?: Schema[];
  type?: string;
  format?: string;
  const?: string;
  enum?: string[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
  description?: string;
  default?: unknown;
  minimum?: number;
  maximum?: number;
  maxLength?: number;
  /** Set by `resolve`. */
  nullable?: boolean;
}

export interface OpenApi {
  paths: Record<string, Record<string, { requestBody: { content: Record<string, { schema: Schema }> } }>>;
  components: { schemas: Record<string, Schema> };
}

export const OpenApiContext = createContext<OpenApi>(undefined as never);

/** The schema of a route's body, with every reference followed. */
export function useBodySchema(method: string, route: string): Schema {
  const document = useContext(OpenApiContext);
  return resolve(document.paths[route]?.[method]?.requestBody.content["application/json"]?.schema ?? {}, document);
}

/** The schema of a model, by its name in the document. */
export function useSchema(name: string): Schema {
  return resolve({ $ref: name }, useContext(OpenApiContext));
}

/** Those of `values` that the schema knows: what a view has beyond them must not be sent back. */
export function known(schema: Schema, values: object): Values {
  return Object.fromEntries(Object.entries(values).filter(([name]) => schema.properties?.[name]));
}

export function fieldsExcept(schema: Schema, names: string[]): string[] {
  return Object.keys(schema.properties ?? {}).filter((name) => !names.includes(name));
}

function resolve({ $ref, anyOf, oneOf, ...own }: Schema, document: OpenApi, depth = 0): Schema {
  const inner = (schema: Schema = {}) => (depth < 12 ? resolve(schema, document, depth + 1) : {});
  if ($ref) return { ...inner(document.components.schemas[$ref.split("/").pop() ?? ""]), ...own };
  const choices = anyOf ?? oneOf;
  if (choices) {
    const real = choices.filter((choice) => choice.type !== "null").map(inner);
    return { ...(real.length === 1 ? real[0] : { anyOf: real }), ...own, nullable: real.length < choices.length };
  }
  const properties = own.properties && Object.entries(own.properties).map(([name, field]) => [name, inner(field)]);
  return { ...own, items: own.items && inner(own.items), properties: properties && Object.fromEntries(properties) };
}
