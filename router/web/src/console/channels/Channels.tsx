import found from "all:./guides";
import { useState } from "preact/hooks";
import type { Agent } from "../../server";
import { api, path, useLoad } from "../api";
import { compact, inWords } from "../format";
import { useBaseUrl } from "../me";
import { type Guide, inOrder } from "../plugin";
import { Button } from "../ui/Button";
import { Badge, Effect, Item, Loaded, Note } from "../ui/blocks";
import { Confirm } from "../ui/Dialog";
import { ICONS, Icon } from "../ui/Icon";
import { type Channel, useKinds } from "./channel";
import { CheckResult, check, type Outcome, SetUp } from "./SetUp";

const GUIDES = inOrder<Guide>(found);
const REFRESH_SECONDS = 10;

function guideOf(kind: string): Guide {
  const plain = { kind, title: inWords(kind), summary: "", order: 100, icon: ICONS.channel, fields: [] };
  return GUIDES.find((guide) => guide.kind === kind) ?? plain;
}

/** The channels of these agents, and the kinds that can be added. */
export function Channels({ agents, only }: { agents: Agent[]; only?: string }) {
  const list = useLoad("/api/channels", REFRESH_SECONDS);
  const guides = inOrder<Guide>([...useKinds().keys()].map(guideOf));
  const [editing, edit] = useState<{ guide: Guide; channel?: Channel }>();
  return (
    <Loaded from={list}>
      {({ channels }) => (
        <div class="stack">
          <ul class="list">
            {channels
              .filter((channel) => !only || channel.agent === only)
              .map((channel) => (
                <Row
                  key={channel.name}
                  channel={channel}
                  isLive={agents.some((agent) => agent.name === channel.agent && agent.live_version)}
                  edit={() => edit({ guide: guideOf(channel.kind), channel })}
                  reload={list.reload}
                />
              ))}
          </ul>
          <div class="row apart">
            <h2>Add a channel</h2>
            <Effect when="now" />
          </div>
          <div class="cards">
            {guides.map((guide) => (
              <button key={guide.kind} type="button" class="card kind" onClick={() => edit({ guide })}>
                <span class="tile">
                  <Icon path={guide.icon} />
                </span>
                <span>
                  <strong>{guide.title}</strong> <span class="hint">{guide.summary}</span>
                </span>
              </button>
            ))}
          </div>
          {editing && (
            <SetUp
              {...editing}
              agents={agents.map(({ name }) => name)}
              taken={channels.map(({ name }) => name)}
              reload={list.reload}
              close={() => edit(undefined)}
            />
          )}
        </div>
      )}
    </Loaded>
  );
}

function Row({ channel, isLive, edit, reload }: { channel: Channel; isLive: boolean; edit(): void; reload(): void }) {
  const { name, agent, problem, tokens_today: spent, daily_tokens: budget } = channel;
  const { title, icon, isLocal, Use } = guideOf(channel.kind);
  const hook = `${useBaseUrl()}/hooks/${name}`;
  const [checked, setChecked] = useState<Outcome>();
  return (
    <Item
      icon={icon}
      title={
        <>
          {name} <Health channel={channel} isLive={isLive} failed={checked?.ok === false} />
        </>
      }
      lead={
        <>
          {title} · <a href={`#/agents/${agent}`}>{agent}</a>
        </>
      }
      actions={
        <>
          {!isLocal && (
            <Button label={`Check ${name}`} onClick={() => check(name).then(setChecked).then(reload)}>
              Check
            </Button>
          )}
          <Button label={`Edit ${name}`} onClick={edit}>
            Edit
          </Button>
          <Confirm
            action="Delete"
            subject={`the channel ${name}`}
            onConfirm={() => api.delete(path`/api/channels/${name}`).then(reload)}
          >
            It stops at once, and its credentials are deleted. Its sessions stay.
          </Confirm>
        </>
      }
    >
      <div class="row muted small">
        <progress class="budget" value={spent} max={budget} aria-label="Today's budget" />
        {compact(spent)} of {compact(budget)} tokens today
      </div>
      {problem && <Note tone="bad">{problem}</Note>}
      {checked && <CheckResult outcome={checked} />}
      {Use && <Use channel={channel} hook={hook} reload={reload} />}
    </Item>
  );
}

function Health({ channel, isLive, failed }: { channel: Channel; isLive: boolean; failed: boolean }) {
  if (channel.problem || failed) return <Badge tone="bad">Needs attention</Badge>;
  if (typeof channel.expires_at === "string" && new Date(channel.expires_at) < new Date())
    return <Badge tone="warn">Expired</Badge>;
  if (!isLive) return <Badge tone="warn">Agent not published</Badge>;
  if (channel.tokens_today >= channel.daily_tokens) return <Badge tone="warn">Budget spent until midnight UTC</Badge>;
  return <Badge tone="good">Running</Badge>;
}
