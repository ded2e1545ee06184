import "../knowledge/knowledge.css";
import { useRef } from "preact/hooks";
import type { Agent } from "../../server";
import { api, saveResource, useLoad } from "../api";
import { count, freeName } from "../format";
import { urlOf } from "../knowledge/base";
import { Uploads } from "../knowledge/Uploads";
import { embeds } from "../profiles/profile";
import { Loaded, Note } from "../ui/blocks";

interface Props {
  agent: string;
  draft: Agent["draft"];
  /** Gives the base to the draft. */
  use(base: string): unknown;
}

/** The first file makes a base for the agent. It searches by meaning too, if the agent's provider has embeddings. */
export function FirstDocuments({ agent, draft, use }: Props) {
  const list = useLoad("/api/knowledge");
  const chosen = useRef(draft.knowledge[0]);
  const made = useRef<Promise<void> | undefined>(chosen.current ? Promise.resolve() : undefined);
  const make = async (name: string) => {
    const { profiles } = await api.get("/api/profiles");
    const provider = profiles.find((profile) => profile.name === draft.profile)?.base_url;
    const embedding = profiles.find((profile) => embeds(profile) && profile.base_url === provider);
    await saveResource(urlOf(name), { embedding_profile: embedding?.name ?? null });
  };
  const prepare = (name: string) => {
    made.current ??= make(name).catch((error) => {
      made.current = undefined;
      throw error;
    });
    return made.current;
  };
  return (
    <Loaded from={list}>
      {({ bases }) => {
        const taken = bases.map(({ name }) => name);
        chosen.current ??= freeName(agent.slice(0, 60), taken);
        const name = chosen.current;
        const base = bases.find((each) => each.name === name);
        return (
          <div class="knowledge stack">
            <p class="muted">
              {base?.documents
                ? `It answers from ${count(base.documents, "document")}. You find them under Knowledge.`
                : "Optional: add documents that it should answer from."}
            </p>
            {base?.embedding_problem && (
              <Note tone="warn">They are found by keywords only. {base.embedding_problem}</Note>
            )}
            <Uploads
              base={name}
              prepare={() => prepare(name)}
              changed={() => Promise.all([use(name), list.reload()])}
            />
          </div>
        );
      }}
    </Loaded>
  );
}
