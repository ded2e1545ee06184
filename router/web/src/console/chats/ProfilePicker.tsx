import { useState } from "preact/hooks";
import type { ProfileList } from "../../server";
import { explain, useLoad } from "../api";
import { useMe } from "../me";
import { NO_MODEL_OPTION, type Profile, REHEARSAL } from "../profiles/profile";
import { Select } from "../ui/fields";
import { toast } from "../ui/toast";
import type { Choice } from "./chat";

const REMEMBERED = "stellwerk:chat-profile";

const keyOf = ({ profile, personal }: Choice) => (personal ? profile : `organisation/${profile}`);
const choiceOf = (value: string): Choice => ({ profile: value.replace(/.*\//, ""), personal: !value.includes("/") });

function optionOf({ name, model }: Profile, personal: boolean): [string, string] {
  return [keyOf({ profile: name, personal }), `${name} (${personal ? "" : "organisation, "}${model})`];
}

interface Choices {
  options: [string, string][];
  hasModel: boolean;
  /** What a new chat begins with. Missing while the profiles load. */
  first?: Choice;
}

export function useChoices(): Choices {
  const mayUseOurs = useMe().rights.includes("read");
  const mine = useLoad("/api/me/profiles").data?.profiles;
  const loaded = useLoad<ProfileList>(mayUseOurs ? "/api/profiles" : "/api/me/profiles").data?.profiles;
  const shared = mayUseOurs ? loaded : [];
  const models = [...(mine ?? []).map((it) => optionOf(it, true)), ...(shared ?? []).map((it) => optionOf(it, false))];
  const [first] = models.find(([value]) => value === localStorage.getItem(REMEMBERED)) ?? models[0] ?? [REHEARSAL];
  return {
    options: [...models, NO_MODEL_OPTION],
    hasModel: models.length > 0,
    first: mine && loaded && choiceOf(first),
  };
}

export function ProfilePicker(props: { choices: Choices; value: Choice; onChange(choice: Choice): unknown }) {
  // Once a change has ended, well or not, the picker shows the chat's own model again.
  const [pending, setPending] = useState<string>();
  async function change(value: string) {
    setPending(value);
    try {
      await props.onChange(choiceOf(value));
      localStorage.setItem(REMEMBERED, value);
    } catch (error) {
      toast(explain(error), "bad");
    }
    setPending((latest) => (latest === value ? undefined : latest));
  }
  return (
    <div class="unlabelled chat-profile">
      <Select label="Model" options={props.choices.options} value={pending ?? keyOf(props.value)} onChange={change} />
    </div>
  );
}
