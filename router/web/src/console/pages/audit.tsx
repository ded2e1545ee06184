import { useState } from "preact/hooks";
import type { Record as AuditRecord, Get } from "../../server";
import { useLoad, usePages, useSettled, withQuery } from "../api";
import { inWords } from "../format";
import type { Page } from "../plugin";
import { Button } from "../ui/Button";
import { Empty, Item, Loaded, Sheet, Time } from "../ui/blocks";
import { Select, Text } from "../ui/fields";
import { ICONS } from "../ui/Icon";

export default {
  path: "audit",
  title: "Audit log",
  right: "own",
  menu: { group: "Organisation", order: 20, icon: ICONS.history },
  View,
} satisfies Page;

function View() {
  const accounts = useLoad("/api/accounts").data?.accounts ?? [];
  const [q, setQ] = useState("");
  const [actor_id, setActor] = useState("");
  const sought = useSettled(q.trim());
  const log = usePages(
    withQuery("/api/audit", { q: sought, actor_id, limit: 50 }),
    (page: Get<"/api/audit">) => page.records,
  );
  const people = accounts.map(({ id, name }) => [id, name] as const);
  return (
    <Sheet title="Audit log" lead="Who changed what. It holds no secrets, and nothing that contacts wrote.">
      <div class="filters unlabelled">
        <Text
          label="Search"
          placeholder="A person, token, key, agent or action"
          maxLength={200}
          value={q}
          onChange={setQ}
        />
        <Select
          label="Who"
          options={[["", "Everyone"], ...people, ["owner_token", "The owner token"]]}
          value={actor_id}
          onChange={setActor}
        />
      </div>
      <Loaded from={log}>
        {(records) => (
          <>
            {!records.length && <Empty icon={ICONS.history} title="Nothing found" lead="No change fits this search." />}
            <ul class="list">
              {records.map(({ number, actor, token, action, target, details, created_at }) => (
                <Item
                  key={number}
                  title={<Title action={action} target={target} details={details} />}
                  lead={[
                    token ? `${actor}, with the token “${token}”` : actor,
                    ...facts(isDecision(action) ? { outcome: details.outcome } : details),
                  ].join(" · ")}
                  actions={
                    <span class="muted small">
                      <Time seconds={created_at} />
                    </span>
                  }
                />
              ))}
            </ul>
            {log.more && <Button onClick={log.more}>Show older</Button>}
          </>
        )}
      </Loaded>
    </Sheet>
  );
}

function isDecision(action: string): boolean {
  return /^(approve|decline|check)_action$/.test(action);
}

function Title({
  action,
  target,
  details: { tool, agent, session },
}: Pick<AuditRecord, "action" | "target" | "details">) {
  if (isDecision(action) && session) {
    return (
      <span>
        {inWords(action.replace("_", "_the_"))} <code>{`${tool}`}</code> of {`${agent}`}, in{" "}
        <a href={`#/sessions/${session}`}>this session</a>
      </span>
    );
  }
  return (
    <>
      {inWords(action.replace(/^put_/, "save_"))} <code class="muted">{target.split("/").slice(3).join("/")}</code>
    </>
  );
}

/** Ids and the names of the fields that were sent are left to the API. A call that needed no approval names none. */
function facts({ id: _id, fields: _fields, label, hint, approved, ...details }: AuditRecord["details"]): string[] {
  const credential = [label && `“${label}”`, hint && `…${hint}`].filter(Boolean).join(" ");
  const others = Object.entries(details)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `${name}: ${[value ?? "none"].flat().join(", ")}`);
  return [credential, ...others, approved ? "with approval" : ""].filter(Boolean);
}
