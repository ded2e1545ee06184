import { useMemo, useRef, useState } from "preact/hooks";
import { useConversation } from "../../chat/Chat";
import { Refusal } from "../../chat/transport";
import { DebugActions } from "../actions/DebugActions";
import { explain } from "../api";
import { SaveTurn } from "../replay/SaveAsCase";
import { TeamChat } from "../sessions/TeamChat";
import { TurnDetails } from "../sessions/Turn";
import { debugTransport, type TeamTransport } from "../sessions/transports";
import { Button } from "../ui/Button";
import { Empty } from "../ui/blocks";
import { Check } from "../ui/fields";
import { ICONS } from "../ui/Icon";

interface Props {
  agent: string;
  /** Called before each message, so that it runs what is on the screen. */
  save(): Promise<unknown>;
}

export function DebugChat({ agent, save }: Props) {
  const [history, setHistory] = useState(false);
  const [user, setUser] = useState(""); // A session's user is fixed, so another one starts a new session.
  const [round, setRound] = useState(0);
  const latest = useRef({ history, save });
  latest.current = { history, save };
  const transport = useMemo((): TeamTransport => {
    const plain = debugTransport(agent, () => ({ history: latest.current.history, user: user || undefined }));
    return {
      ...plain,
      async send(message, emit) {
        await latest.current.save().catch((error) => {
          throw new Refusal(409, "not_saved", explain(error));
        });
        return plain.send(message, emit);
      },
    };
  }, [agent, round, user]);
  const conversation = useConversation(transport);
  return (
    <section class="debug" aria-label="Debug chat">
      <div class="row debug-head">
        <h2>Debug chat</h2>
        <Check label="Remember earlier turns" value={history} onChange={setHistory} />
        <Button kind="quiet" icon={ICONS.again} label="Start over" onClick={() => setRound(round + 1)} />
        <label class="debug-user">
          Verified user{" "}
          <input
            class="input"
            placeholder="None"
            maxLength={200}
            value={user}
            onInput={({ currentTarget }) => setUser(currentTarget.value.trim())}
          />
        </label>
      </div>
      <DebugActions transport={transport} conversation={conversation} />
      <TeamChat
        transport={transport}
        conversation={conversation}
        details={(message, turn) => (
          <>
            <TurnDetails turn={turn} />
            <SaveTurn agent={agent} session={transport.sessionId()} message={message} />
          </>
        )}
        empty={
          <Empty
            icon={ICONS.chat}
            title="Try the draft"
            lead="Sending a message saves your edits and runs them here. Customers see none of it until you publish."
          />
        }
      />
    </section>
  );
}
