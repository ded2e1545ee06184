import type { Rating } from "../../chat/transport";
import type { Get } from "../../server";
import { api, LIST_SECONDS, useLoad } from "../api";
import { BOX } from "../archives/ArchivedBar";
import { PERSON } from "../contacts/contact";
import { StaffChat } from "../desk/StaffChat";
import { useMe } from "../me";
import { SaveTurn } from "../replay/SaveAsCase";
import { go } from "../route";
import { Button } from "../ui/Button";
import { Badge } from "../ui/blocks";
import { ICONS, Icon } from "../ui/Icon";
import { Head } from "./Head";
import { type Opened, OpenSession } from "./OpenSession";
import { OutgoingLine, ReceiptLine } from "./Receipt";
import { channelTitle, contactTitle } from "./session";
import { TurnDetails } from "./Turn";

export function SessionView({ id }: { id: string }) {
  return (
    <OpenSession id={id} list="#/sessions">
      {(opened) => <Open {...opened} />}
    </OpenSession>
  );
}

function Open(opened: Opened) {
  const { session, url, standing } = opened;
  const ratings = useLoad<Get<"/api/sessions/{id}/ratings">>(`${url}/ratings`, LIST_SECONDS).data?.ratings;
  const mayEdit = useMe().rights.includes("edit");
  const archive = () => api.post(`${url}/archive`).then(() => go(`/archives/${session.id}`));
  const link = (page: string, label: string, icon: string) => (
    <a class="button quiet square" href={`#/${page}/${session.id}`} aria-label={label} title={label}>
      <Icon path={icon} />
    </a>
  );
  return (
    <>
      <Head
        title={contactTitle(session)}
        lead={
          <>
            {session.agent} · {channelTitle(session.channel)}{" "}
            {standing.with_staff && <Badge tone="accent">With staff</Badge>}
          </>
        }
        back={{ href: "#/sessions", label: "All sessions" }}
      >
        {link("contacts", "Open the contact", PERSON)}
        {link("desk", "Open on the desk", ICONS.headset)}
        {mayEdit && <Button kind="quiet" icon={BOX} label="Archive" onClick={archive} />}
      </Head>
      <StaffChat
        {...opened}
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
