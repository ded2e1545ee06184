import { useMemo } from "preact/hooks";
import { useConversation, useConversationState } from "../../chat/Chat";
import type { Rating } from "../../chat/transport";
import type { Get, Standing } from "../../server";
import { api, path, useLoad } from "../api";
import { BOX } from "../archives/ArchivedBar";
import { REFRESH_SECONDS } from "../desk/board";
import { FailureBar } from "../desk/Failures";
import { useMe } from "../me";
import { SaveTurn } from "../replay/SaveAsCase";
import { go } from "../route";
import { Button } from "../ui/Button";
import { Badge, Loaded } from "../ui/blocks";
import { ICONS, Icon } from "../ui/Icon";
import { Head } from "./Head";
import { OutgoingLine, ReceiptLine } from "./Receipt";
import { channelTitle, contactTitle, type Session } from "./session";
import { TeamChat } from "./TeamChat";
import { TurnDetails } from "./Turn";
import { deskTransport } from "./transports";

export function SessionView({ id }: { id: string }) {
  const url = path`/api/sessions/${id}`;
  return <Loaded from={useLoad<Session>(url)}>{(session) => <Open session={session} url={url} />}</Loaded>;
}

function Open({ session, url }: { session: Session; url: string }) {
  const transport = useMemo(() => deskTransport(session.id), [session.id]);
  const conversation = useConversation(transport, "staff");
  const ratings = useLoad<Get<"/api/sessions/{id}/ratings">>(`${url}/ratings`).data?.ratings;
  const { withStaff } = useConversationState(conversation);
  const standing = useLoad<Standing>(`${url}/desk`, REFRESH_SECONDS);
  const mayEdit = useMe().rights.includes("edit");
  const archive = () => api.post(`${url}/archive`).then(() => go(`/archives/${session.id}`));
  return (
    <>
      <Head
        title={contactTitle(session)}
        lead={
          <>
            {session.agent} · {channelTitle(session.channel)} {withStaff && <Badge tone="accent">With staff</Badge>}
          </>
        }
        back={{ href: "#/sessions", label: "All sessions" }}
      >
        <a
          class="button quiet square"
          href={`#/desk/${session.id}`}
          aria-label="Open on the desk"
          title="Open on the desk"
        >
          <Icon path={ICONS.headset} />
        </a>
        {mayEdit && <Button kind="quiet" icon={BOX} label="Archive" onClick={archive} />}
        <Button onClick={() => api.post(`${url}/${withStaff ? "handback" : "takeover"}`)}>
          {withStaff ? "Hand back" : "Take over"}
        </Button>
      </Head>
      {standing.data?.failure && <FailureBar failure={standing.data.failure} changed={standing.reload} />}
      <TeamChat
        transport={transport}
        conversation={conversation}
        placeholder={withStaff ? "Answer as staff" : "Answer, and so take over"}
        details={(message, turn) => (
          <>
            <TurnDetails turn={turn} />
            <Rated rating={ratings?.find(({ reply_id }) => reply_id === message.id)?.rating} />
            {message.receipt && <ReceiptLine url={url} receipt={message.receipt} />}
            {!message.receipt && <OutgoingLine message={message} session={session} />}
            {session.agent && <SaveTurn agent={session.agent} session={session.id} message={message} />}
          </>
        )}
      />
    </>
  );
}

function Rated({ rating }: { rating?: Rating }) {
  if (!rating) return null;
  return rating === "up" ? <Badge tone="good">Rated good</Badge> : <Badge tone="bad">Rated bad</Badge>;
}
