// Reading a review, and then taking exactly the step that it showed.

import { useState } from "preact/hooks";
import { Refusal } from "../../chat/transport";
import type { Review } from "../../server";
import { api } from "../api";

/** The second half of a double click must not agree to changes that the first half brought up. */
const SETTLING_MS = 800;

/** `shown` stands still while it is read. It is there from `open` until `close` or the step. */
export function useReview(url: string) {
  const [shown, setShown] = useState<Review>();
  const open = async () => setShown(await api.get<Review>(url));
  const close = () => setShown(undefined);

  /** If something has changed meanwhile, the server refuses the step, and the review is shown anew. */
  async function agree<Answer>(stepUrl: string, fields: object = {}): Promise<Answer> {
    try {
      return await api.post<Answer>(stepUrl, { ...fields, review: shown?.id });
    } catch (error) {
      if (!(error instanceof Refusal && error.code === "review_outdated")) throw error;
      await open();
      await new Promise((settled) => setTimeout(settled, SETTLING_MS));
      throw new Error("Nothing was done, because something has changed meanwhile. Read the changes above again.");
    }
  }
  return { shown, open, close, agree };
}
