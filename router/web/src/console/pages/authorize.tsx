// An outside MCP client asks for access. /oauth/authorize sends the browser here.

import { useEffect, useState } from "preact/hooks";
import type { Asked } from "../../server";
import { api, explain } from "../api";
import { useMe } from "../me";
import type { Page } from "../plugin";
import { Button } from "../ui/Button";
import { Card, Note, Sheet } from "../ui/blocks";
import { Form } from "../ui/Form";
import { Check, toggled } from "../ui/fields";

export default { path: "authorize", title: "Connect an app", right: "member", View } satisfies Page;

const SCOPES: Record<string, [string, string]> = {
  desk: ["Work at the desk", "Read sessions and contacts' details, answer as you, and ask published agents."],
  read: ["Read agents and knowledge", "See drafts and versions, and search the knowledge bases."],
  edit: ["Edit drafts", "Customers notice nothing until a draft is published."],
  publish: ["Publish", "Change what customers get."],
};

function View({ rest: [request = ""] }: { rest: string[] }) {
  const [asked, setAsked] = useState<Asked>();
  const [error, setError] = useState("");
  useEffect(() => {
    setAsked(undefined);
    setError("");
    api.post("/api/me/grants/check", { request }).then(setAsked, (failure) => setError(explain(failure)));
  }, [request]);
  return (
    <Sheet title="Connect an app">
      {error && <Note tone="bad">{error}</Note>}
      {asked && <Consent asked={asked} request={request} />}
    </Sheet>
  );
}

function Consent({ asked: { client, destination, scopes }, request }: { asked: Asked; request: string }) {
  const me = useMe();
  const [chosen, setChosen] = useState(scopes);
  const answer = async (scopes: string[]) =>
    location.assign((await api.post("/api/me/grants", { request, scopes })).url);
  const allow = () => {
    if (!chosen.length) throw new Error("Choose at least one, or decline.");
    return answer(chosen);
  };
  return (
    <Card title={`“${client}” wants to act as ${me.name}`} lead="You can revoke this among the tokens of your account.">
      <Note tone="warn">
        The access goes to <strong>{destination}</strong>. The app chose its own name, so go on only if you began this
        there.
      </Note>
      <Form submit="Allow" onSubmit={allow} beside={<Button onClick={() => answer([])}>Decline</Button>}>
        {!scopes.length && <p>Your role has none of the rights that it asks for.</p>}
        {scopes.map((scope) => (
          <Check
            label={SCOPES[scope]?.[0] ?? scope}
            hint={SCOPES[scope]?.[1]}
            value={chosen.includes(scope)}
            onChange={(on) => setChosen(toggled(chosen, scope, on))}
          />
        ))}
      </Form>
    </Card>
  );
}
