// What the knowledge bases have spent in a period, which is in no agent's figures.

import type { Insight } from "../../server";
import { inWords } from "../format";
import { sum } from "./Chart";
import { money } from "./figures";

export function KnowledgeCosts({ insight: { knowledge, total, currency } }: { insight: Insight }) {
  if (!knowledge.length) return null;
  const spent = sum(knowledge.map(({ cost }) => cost));
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <section class="card figures-scroll" aria-label="Cost of knowledge bases" tabIndex={0}>
        <table class="figures">
          <thead>
            <tr>
              <th scope="col">Knowledge base</th>
              <th scope="col">For</th>
              <th scope="col">Tokens</th>
              <th scope="col">Cost</th>
            </tr>
          </thead>
          <tbody>
            {knowledge.map(({ base, work, tokens, cost }) => (
              <tr>
                <th scope="row">
                  <span class="clipped">{base}</span>
                </th>
                <td>{inWords(work)}</td>
                <td>{tokens.toLocaleString("en")}</td>
                <td>{money(cost, currency)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </section>
      <p class="hint">Agents and knowledge bases together cost {money(total.cost + spent, currency)}.</p>
    </>
  );
}
