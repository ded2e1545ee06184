import { useState } from "preact/hooks";
import type { Budget } from "../../server";
import { api, path, useLoad } from "../api";
import { Button } from "../ui/Button";
import { Card, Effect, Loaded, Note } from "../ui/blocks";
import { Dialog } from "../ui/Dialog";
import { Form } from "../ui/Form";
import { NumberField } from "../ui/NumberField";
import { toast } from "../ui/toast";
import { dayTitle, money } from "./figures";

const REFRESH_SECONDS = 30;

export function BudgetCard({ agent }: { agent: string }) {
  const url = path`/api/agents/${agent}/budget`;
  const loaded = useLoad<Budget>(url, REFRESH_SECONDS);
  const [editing, edit] = useState(false);
  const save = async (settings: object) => {
    await api.put(url, settings);
    await loaded.reload();
    toast("Budget saved.");
    edit(false);
  };
  return (
    <Loaded from={loaded}>
      {(budget) => {
        const { monthly, alert_percent, spent, currency, renews_at, unpriced_profiles } = budget;
        const limit = monthly ? `of ${money(monthly, currency)} spent this month` : "spent this month, with no limit";
        return (
          <Card
            title="Monthly budget"
            lead={`${money(spent, currency)} ${limit}`}
            actions={<Button onClick={() => edit(true)}>{monthly ? "Change budget" : "Set a budget"}</Button>}
          >
            {monthly && (
              <progress
                class={`budget monthly ${spent >= (monthly * alert_percent) / 100 ? "nearly" : ""}`}
                aria-label="Spent of the budget"
                max={monthly}
                value={spent}
              />
            )}
            {monthly && spent >= monthly && (
              <Note tone="bad">
                The agent refuses messages until {dayTitle(renews_at * 1000)}, unless you raise the budget.
              </Note>
            )}
            {unpriced_profiles.length > 0 && (
              <Note tone={monthly ? "bad" : "warn"}>
                Tokens of {unpriced_profiles.join(" and ")} count as free, so no budget can stop them. Give the{" "}
                <a href="#/profiles">profile</a> an input and an output price.
              </Note>
            )}
            {editing && <Edit budget={budget} save={save} close={() => edit(false)} />}
          </Card>
        );
      }}
    </Loaded>
  );
}

function Edit({ budget, save, close }: { budget: Budget; save(settings: object): unknown; close(): void }) {
  const [monthly, setMonthly] = useState(budget.monthly ?? undefined);
  const [percent, setPercent] = useState<number | undefined>(budget.alert_percent);
  return (
    <Dialog title="Monthly budget" onClose={close}>
      <Form
        submit="Save"
        beside={<Effect when="now" />}
        onSubmit={() => save({ monthly: monthly ?? null, alert_percent: percent })}
      >
        <NumberField
          label={`Budget in ${budget.currency}`}
          hint="Once it is spent, contacts get a polite notice instead of a reply. Empty for no limit."
          min={0.01}
          value={monthly}
          onChange={setMonthly}
        />
        <NumberField
          label="Alert at percent"
          hint="The team is alerted then, and again when all is spent."
          isWhole
          min={1}
          max={99}
          required
          value={percent}
          onChange={setPercent}
        />
      </Form>
    </Dialog>
  );
}
