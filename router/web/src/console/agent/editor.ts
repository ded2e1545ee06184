// One person's editing of a draft: what the server has, what is typed, and who got there first.

import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Refusal } from "../../chat/transport";
import type { Agent, InDraft } from "../../server";
import { api, path, useRepeat } from "../api";
import { type Draft, differences, merge } from "./draft";

const REFRESH_SECONDS = 10;

export class Editor {
  /** As the server last gave it. `draft` is based on its revision. */
  agent: Agent;
  /** With the edits that are not saved yet. */
  draft: Draft;
  /** What someone else saved while there were edits here. */
  theirs?: Agent;
  isDeleted = false;
  /** Set by the settings' form. Points at a field that cannot be saved as it is. */
  isValid = () => true;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(
    agent: Agent,
    private readonly changed: () => void,
  ) {
    this.agent = agent;
    this.draft = agent.draft;
  }

  get url(): string {
    return path`/api/agents/${this.agent.name}`;
  }

  get unsaved(): boolean {
    return differences(this.agent.draft, this.draft).length > 0;
  }

  change = (fields: Partial<Draft>): void => {
    this.draft = { ...this.draft, ...fields };
    this.changed();
  };

  discard = (): void => {
    this.#adopt(this.theirs ?? this.agent, this.draft);
  };

  /** Throws if someone else has saved first. `theirs` then holds their draft, until `combine` is called. */
  save = (): Promise<void> =>
    this.#inTurn(async () => {
      if (!this.isValid()) throw new Error("A setting is not valid, so nothing was saved.");
      if (!this.unsaved) return;
      const sent = this.draft;
      try {
        this.#adopt(await api.put<Agent>(`${this.url}/draft`, sent, { "If-Match": `${this.agent.revision}` }), sent);
      } catch (error) {
        if (!(error instanceof Refusal && error.code === "draft_changed")) throw error;
        await this.#read();
        throw new Refusal(error.status, error.code, "Not saved: someone else has changed this draft.");
      }
    });

  refresh = (): Promise<void> => this.#inTurn(() => this.#read());

  /** For after a step whose own outcome is what the person must hear. */
  refreshQuietly = (): Promise<void> => this.refresh().catch(() => {});

  /** Takes over the other's changes, and keeps those made here. `winner` decides where both changed the same. */
  combine(winner: "mine" | "theirs"): void {
    if (!this.theirs) return;
    const [base, mine, other] = [this.agent.draft, this.draft, this.theirs.draft];
    this.draft = winner === "mine" ? merge(base, mine, other) : merge(base, other, mine);
    [this.agent, this.theirs] = [this.theirs, undefined];
    this.changed();
  }

  async #read(): Promise<void> {
    const agent = await api.get<Agent>(this.url).catch((error) => {
      this.isDeleted ||= error instanceof Refusal && error.status === 404;
      this.changed();
      throw error;
    });
    this.isDeleted = false;
    // The revision also changes with a profile or a skill, which is no clash with what is typed here.
    if (!differences(this.agent.draft, agent.draft).length) [this.agent, this.theirs] = [agent, undefined];
    else if (this.unsaved) this.theirs = agent;
    else this.#adopt(agent, this.draft);
    this.changed();
  }

  /** What was typed since `sent` stays. */
  #adopt(agent: Agent, sent: Draft): void {
    [this.agent, this.draft, this.theirs] = [agent, merge(sent, this.draft, agent.draft), undefined];
    this.changed();
  }

  /** One request at a time, or a slow answer could bring an old revision back. */
  #inTurn(work: () => Promise<void>): Promise<void> {
    const done = this.#queue.then(work);
    this.#queue = done.catch(() => {});
    return done;
  }
}

export function useEditor(agent: Agent): Editor {
  const [, show] = useState({});
  const editor = useMemo(() => new Editor(agent, () => show({})), [agent.name]);
  useRepeat(editor.refreshQuietly, REFRESH_SECONDS);
  return editor;
}

/** The ref of the form whose fields must be valid before a save. */
export function useValidation(editor: Editor) {
  const form = useRef<HTMLFormElement>(null);
  useLayoutEffect(() => {
    editor.isValid = () => form.current?.reportValidity() ?? true;
  }, [editor]);
  return form;
}

/** With its links guarded. Never replaces an agent that has this name. */
export async function createAgent(name: string, draft: InDraft): Promise<Agent> {
  try {
    return await api.put<Agent>(path`/api/agents/${name}/draft`, { link_guard: {}, ...draft }, { "If-Match": "0" });
  } catch (error) {
    if (!(error instanceof Refusal && error.code === "draft_changed")) throw error;
    throw new Error(`There is already an agent named “${name}”.`);
  }
}
