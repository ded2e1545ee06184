import type { ComponentType } from "preact";
import type { Unanswered } from "../../server";
import type { Right } from "../me";

/** A file of `actions/`: a button beside each entry. `done` takes the entry off the list. */
export interface Action {
  order: number;
  right: Right;
  View: ComponentType<{ entry: Unanswered; done(): Promise<void> }>;
}
