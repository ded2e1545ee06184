import { useLayoutEffect, useRef } from "preact/hooks";
import { useUnsentText } from "../../chat/unsent";
import { api } from "../api";
import type { Opened } from "../sessions/OpenSession";
import { unsentKeys } from "../sessions/session";
import { Button } from "../ui/Button";
import { Form } from "../ui/Form";
import { Text } from "../ui/fields";

interface Props extends Opened {
  /** The id of the contact's latest message on the screen. */
  lastMessage?: string;
  close(): void;
}

/** It takes the input box's place, so that words for the agent cannot go to the contact by mistake. */
export function Instruction({ session, url, standing: { state }, lastMessage, changed, close }: Props) {
  const [instruction, setInstruction] = useUnsentText(unsentKeys(session.id).instruction);
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => box.current?.querySelector("textarea")?.focus(), []);
  const handBack = async () => {
    if (!instruction.trim()) throw new Error("Write what the agent should do.");
    await api.post(`${url}/handback`, { state, last_message: lastMessage, instruction }).finally(changed);
    setInstruction("");
    close();
  };
  return (
    <div class="instruction" ref={box}>
      <Form submit="Instruct and hand back" onSubmit={handBack} beside={<Button onClick={close}>Cancel</Button>}>
        <Text
          label="Instruction for the agent"
          hint="The agent follows it at once. The contact does not see it, but the agent may repeat it. Rules on tools still hold."
          rows={2}
          maxLength={8000}
          value={instruction}
          onChange={setInstruction}
        />
      </Form>
    </div>
  );
}
