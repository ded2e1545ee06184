import { useState } from "preact/hooks";
import { api, path, saveResource, useLoad } from "../api";
import { freeName } from "../format";
import { ProfileFields } from "../profiles/ProfileFields";
import { PRESETS, type Preset } from "../profiles/presets";
import { embeds, type Profile, REHEARSAL, test } from "../profiles/profile";
import { Loaded, Note, Prose } from "../ui/blocks";
import { Form } from "../ui/Form";
import { Choices } from "../ui/fields";
import { toast } from "../ui/toast";
import { Step } from "./Step";

interface Props {
  onDone(model: { profile: string; answer?: string }): void;
}

const NO_MODEL: Preset = {
  value: REHEARSAL,
  title: "Rehearsal",
  values: {},
  advice: "It needs no key and is no language model: it repeats what it is given. You can choose a real one later.",
};

export function ChooseModel(props: Props) {
  return (
    <Step title="Choose a model" lead="Stellwerk calls it with your own key.">
      <Loaded from={useLoad("/api/profiles")}>{({ profiles }) => <Choose {...props} profiles={profiles} />}</Loaded>
    </Step>
  );
}

function Choose({ profiles, onDone }: Props & { profiles: Profile[] }) {
  const names = profiles.map(({ name }) => name);
  const stored = profiles
    .filter((profile) => !embeds(profile))
    .map(({ name }): Preset => ({ value: `@${name}`, title: `Your profile ${name}`, values: {} }));
  const choices = [...stored, ...PRESETS, NO_MODEL];
  const [preset, setPreset] = useState(choices[0] as Preset);
  const [values, setValues] = useState(preset.values);
  const isNew = PRESETS.includes(preset);
  const choose = (value: string) => {
    const chosen = choices.find((other) => other.value === value) as Preset;
    setPreset(chosen);
    setValues(chosen.values);
  };
  const go = async () => {
    if (preset === NO_MODEL) return onDone({ profile: REHEARSAL });
    const profile = isNew ? freeName(preset.value, names) : preset.value.slice(1);
    const url = path`/api/profiles/${profile}`;
    if (isNew) await saveResource(url, values);
    const trial = await test(profile);
    if (trial.warning) toast(trial.warning, "bad");
    if (trial.ok && preset.embeddings) {
      const { base_url, api_key } = values;
      const name = freeName(`${profile}-embeddings`, names);
      await saveResource(path`/api/profiles/${name}`, { base_url, api_key, model: preset.embeddings });
    }
    if (trial.ok) return onDone({ profile, answer: trial.detail });
    if (isNew) await api.delete(url); // So that each try does not leave a broken profile behind.
    throw new Error(`The model did not answer. ${trial.detail}`);
  };
  return (
    <Form submit={preset === NO_MODEL ? "Continue" : "Test and continue"} onSubmit={go}>
      <Choices label="Provider" choices={choices} value={preset.value} onChange={choose} />
      {preset.advice && (
        <Note>
          <Prose text={preset.advice} />
        </Note>
      )}
      {isNew && (
        <ProfileFields
          key={preset.value}
          values={values}
          onChange={(changed) => setValues({ ...values, ...changed })}
        />
      )}
    </Form>
  );
}
