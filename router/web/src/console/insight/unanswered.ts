import type { ComponentType } from "preact";
import type { Unanswered } from "../../server";
import type { Right } from "../me";

/** A file of `actions/`: a button beside each entry. `reload` reads the list anew. */
export interface Action {
  order: number;
  right: Right;
  View: ComponentType<{ entry: Unanswered; reload(): Promise<void> }>;
}
