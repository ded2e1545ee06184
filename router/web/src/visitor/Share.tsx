// The sharing page.

import { useEffect, useState } from "preact/hooks";
import { recall, remember } from "../chat/storage";
import { Refusal, randomId, request } from "../chat/transport";
import { keepUnsentFor } from "../chat/unsent";
import type { Wording } from "../chat/words";
import type { Look, Unlocked } from "../server";
import type { Visit } from "./api";
import { focusInput, Messenger, Notice, titleOf } from "./Messenger";
import { refusalText } from "./wording";

interface Props {
  channel: string;
  code: string;
  look: Look;
  wording: Wording;
}

export function Share({ channel, code, look, wording }: Props) {
  const [token, setToken] = useState(() => recall(code) ?? randomId());
  const [pass, setPass] = useState(() => recall(`${code}:pass`) ?? "");
  const [locked, setLocked] = useState(false);

  // Another tab has begun to write, and its token is the one that was kept.
  useEffect(() => addEventListener("storage", () => setToken((own) => recall(code) ?? own)), []);

  function onUnlock(given: string) {
    remember(`${code}:pass`, given);
    setPass(given);
    setLocked(false);
  }

  keepUnsentFor(code, token);
  const visit: Visit = {
    channel,
    wording,
    isAnonymous: true,
    unsentKey: "chat",
    headers: { Authorization: `Bearer ${token}`, "X-Link-Code": code, "X-Link-Pass": pass },
    onUse: () => remember(code, token),
    onRefusal: (refusal) => refusal.code === "password_required" && setLocked(true),
  };
  if (locked) return <Lock code={code} look={look} wording={wording} onUnlock={onUnlock} />;
  return <Messenger key={token} look={look} visit={visit} onConversation={focusInput} />;
}

function Lock({ code, look, wording, onUnlock }: Omit<Props, "channel"> & { onUnlock(pass: string): void }) {
  const { words } = wording;
  const [problem, setProblem] = useState("");
  useEffect(() => document.querySelector("input")?.focus(), []);

  async function submit(event: SubmitEvent) {
    event.preventDefault();
    const json = Object.fromEntries(new FormData(event.target as HTMLFormElement));
    try {
      const unlocked: Unlocked = await (await request(`/s/${code}/unlock`, { method: "POST", json })).json();
      onUnlock(unlocked.link_pass);
    } catch (error) {
      setProblem((error instanceof Refusal && refusalText(error.code, wording)) || words.unreachable);
    }
  }

  return (
    <Notice icon="lock" title={titleOf(look, wording)} text={words.error_password_required}>
      <form onSubmit={submit}>
        <input type="password" name="password" required aria-label={words.password} placeholder={words.password} />
        {problem && (
          <p class="chat-problem" role="alert">
            {problem}
          </p>
        )}
        <button type="submit" class="button primary">
          {words.unlock}
        </button>
      </form>
    </Notice>
  );
}
