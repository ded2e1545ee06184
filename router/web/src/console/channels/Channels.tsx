import found from "all:./guides";
import { useEffect, useState } from "preact/hooks";
import type { Agent } from "../../server";
import { api, LIST_SECONDS, path, useLoad } from "../api";
import { compact, inWords } from "../format";
import { useBaseUrl } from "../me";
import { type Guide, inOrder } from "../plugin";
import { Button } from "../ui/Button";
import { Badge, Effect, Item, Loaded, Note, type Tone } from "../ui/blocks";
import { Confirm } from "../ui/Dialog";
import { ICONS, Icon } from "../ui/Icon";
import { type Channel, useKinds } from "./channel";
import { check, SetUp } from "./SetUp";

const GUIDES = inOrder<Guide>(found);

const STATES: Record<Channel["state"], [string, Tone]> = {
  running: ["Running", "good"],
  paused: ["Paused", "warn"],
  expired: ["Expired", "warn"],
  used_up: ["Used up", "warn"],
  needs_attention: ["Needs attention", "bad"],
  unpublished: ["Agent not published", "warn"],
  budget_spent: ["Budget spent", "warn"],
};

function guideOf(kind: string): Guide {
  const plain = { kind, title: inWords(kind), summary: "", order: 100, icon: ICONS.channel, fields: [] };
  return GUIDES.find((guide) => guide.kind === kind) ?? plain;
}

/** The channels of these agents, and the kinds that can be added. */
export function Channels({ agents, only }: { agents: Agent[]; only?: string }) {
  const list = useLoad("/api/channels", LIST_SECONDS);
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

function Row({ channel, edit, reload }: { channel: Channel; edit(): void; reload(): Promise<void> }) {
  const { name, agent, problem, tokens_today: spent, daily_tokens: budget } = channel;
  const { title, icon, isLocal, Use } = guideOf(channel.kind);
  const hook = `${useBaseUrl()}/hooks/${name}`;
  const [words, tone] = STATES[channel.state];
  // What a check has found to work is shown only until the channel or its state changes. A failure is its state.
  const [works, setWorks] = useState<{ detail: string; about: string }>();
  const about = ({ state }: Pick<Channel, "state">) => `${channel.updated_at} ${state}`;
  useEffect(() => setWorks((last) => (last?.about === about(channel) ? last : undefined)), [about(channel)]);
  const checkNow = async () => {
    setWorks(undefined);
    const outcome = await check(name);
    await reload();
    if (outcome.ok) setWorks({ detail: outcome.detail, about: about(outcome) });
  };
  const worksNow = works?.about === about(channel) && works.detail;
  return (
    <Item
      icon={icon}
      title={
        <>
          {name} <Badge tone={tone}>{words}</Badge>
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
            <Button label={`Check ${name}`} onClick={checkNow}>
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
      {worksNow ? <Note tone="good">{worksNow}</Note> : problem && <Note tone={tone}>{problem}</Note>}
      {Use && <Use channel={channel} hook={hook} reload={reload} />}
    </Item>
  );
}
