import { useState } from "preact/hooks";
import type { Hits } from "../../server";
import { useLoad, useSettled, withQuery } from "../api";
import { Card, Loaded, Note } from "../ui/blocks";
import { Check, Text } from "../ui/fields";
import { type Base, isHybrid, urlOf } from "./base";
import { Passages } from "./Passages";

export function Tester({ base }: { base: Base }) {
  const [typed, setTyped] = useState("");
  const [keywordsOnly, setKeywordsOnly] = useState(false);
  const q = useSettled(typed.trim());
  const url = withQuery(`${urlOf(base.name)}/search`, { q, mode: keywordsOnly ? "keyword" : "" });
  return (
    <Card title="Try a search" lead="What an agent gets when it searches this base.">
      <Text label="Question" placeholder="Ask as a customer would" maxLength={1000} value={typed} onChange={setTyped} />
      {isHybrid(base) && <Check label="By keywords alone" value={keywordsOnly} onChange={setKeywordsOnly} />}
      <div aria-live="polite">
        {q && <Results key={base.passages} url={url} ways={isHybrid(base) && !keywordsOnly} />}
      </div>
    </Card>
  );
}

function Results({ url, ways }: { url: string; ways: boolean }) {
  return (
    <Loaded from={useLoad<Hits>(url)}>
      {({ results, problem }) => (
        <div class="stack">
          {problem && <Note tone="warn">Search by meaning failed, so these are the results by keyword. {problem}</Note>}
          {!results.length && <p class="muted">Nothing was found.</p>}
          <Passages hits={results} found ways={ways} />
        </div>
      )}
    </Loaded>
  );
}
