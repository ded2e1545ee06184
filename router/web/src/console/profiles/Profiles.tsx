// The organisation's profiles, or an account's own.

import { useState } from "preact/hooks";
import type { ProfileList, Trial } from "../../server";
import { api, LIST_SECONDS, path, saveResource, useLoad } from "../api";
import { compact, freeName } from "../format";
import { known, useBodySchema, type Values } from "../schema";
import { Button } from "../ui/Button";
import { Badge, Empty, Item, Loaded, Note, Prose, Sheet } from "../ui/blocks";
import { Confirm, Dialog } from "../ui/Dialog";
import { Form } from "../ui/Form";
import { Choices, NewName, refuseTaken } from "../ui/fields";
import { ICONS } from "../ui/Icon";
import { toast } from "../ui/toast";
import { PROFILE_ROUTE, ProfileFields } from "./ProfileFields";
import { PRESETS, type Preset } from "./presets";
import { type Profile, test, withoutOldPrices } from "./profile";

interface Props {
  /** Their route in the admin API. */
  root: string;
  title: string;
  lead: string;
  whileEmpty: string;
  onceDeleted: string;
}

export function Profiles(props: Props) {
  const { root, title, lead, whileEmpty } = props;
  const list = useLoad<ProfileList>(root, LIST_SECONDS);
  const [editing, edit] = useState<{ profile?: Profile }>();
  const add = (
    <Button kind="primary" icon={ICONS.plus} onClick={() => edit({})}>
      New profile
    </Button>
  );
  return (
    <Sheet title={title} lead={lead} actions={add}>
      <Loaded from={list}>
        {({ profiles }) => (
          <>
            {!profiles.length && (
              <Empty
                icon={ICONS.model}
                title="No profiles yet"
                lead={`Bring a key of your own provider. ${whileEmpty}`}
              />
            )}
            <ul class="list">
              {profiles.map((profile) => (
                <Row
                  {...props}
                  key={`${profile.name} ${profile.updated_at}`}
                  profile={profile}
                  edit={() => edit({ profile })}
                  reload={list.reload}
                />
              ))}
            </ul>
            {editing && (
              <Edit
                {...editing}
                root={root}
                taken={profiles.map(({ name }) => name)}
                reload={list.reload}
                close={() => edit(undefined)}
              />
            )}
          </>
        )}
      </Loaded>
    </Sheet>
  );
}

function Row({ root, onceDeleted, profile, edit, reload }: Props & { profile: Profile; edit(): void; reload(): void }) {
  const [trial, setTrial] = useState<Trial>();
  const { name, model, base_url, context_window, secrets, input_price, output_price } = profile;
  const priced = input_price == null ? "" : ` · ${input_price} in and ${output_price ?? 0} out for a million`;
  return (
    <Item
      icon={ICONS.model}
      title={
        <>
          {name} <Badge>{model}</Badge>
        </>
      }
      lead={`${base_url} · ${compact(context_window)} tokens · ${secrets.length ? "key stored" : "no key"}${priced}`}
      actions={
        <>
          <Button label={`Test ${name}`} onClick={() => test(name, root).then(setTrial)}>
            Test
          </Button>
          <Button label={`Edit ${name}`} onClick={edit}>
            Edit
          </Button>
          <Confirm
            action="Delete"
            subject={`the profile ${name}`}
            onConfirm={() => api.delete(root + path`/${name}`).then(reload)}
          >
            Its key is deleted too. {onceDeleted}
          </Confirm>
        </>
      }
    >
      {trial && (
        <Note tone={trial.ok ? "good" : "bad"}>
          {trial.ok ? `It answered in ${trial.seconds.toFixed(1)} s: “${trial.detail}”` : trial.detail}
          {trial.ok && trial.tools > 0 && " It takes the tools of your agents."}
        </Note>
      )}
      {trial?.warning && <Note tone="warn">{trial.warning}</Note>}
    </Item>
  );
}

function Edit({
  root,
  profile,
  taken,
  reload,
  close,
}: {
  root: string;
  profile?: Profile;
  taken: string[];
  reload(): Promise<void>;
  close(): void;
}) {
  const schema = useBodySchema("put", PROFILE_ROUTE);
  const [preset, setPreset] = useState(PRESETS[0] as Preset);
  const [typedName, setName] = useState(profile?.name);
  const [values, setValues] = useState<Values>(profile ? known(schema, profile) : preset.values);
  const name = typedName ?? freeName(preset.value, taken);
  const choose = (value: string) => {
    const chosen = PRESETS.find((other) => other.value === value) as Preset;
    setPreset(chosen);
    setValues(chosen.values);
  };
  const save = async () => {
    if (!profile) refuseTaken(name, taken);
    await saveResource(root + path`/${name}`, withoutOldPrices(values, profile), profile);
    await reload();
    toast("Profile saved.");
    close();
  };
  const moved = profile && profile.secrets.length > 0 && values.base_url !== profile.base_url;
  return (
    <Dialog title={profile ? `Edit ${name}` : "New profile"} wide onClose={close}>
      <Form submit="Save" onSubmit={save}>
        {!profile && <Choices label="Provider" choices={PRESETS} value={preset.value} onChange={choose} />}
        {!profile && preset.advice && (
          <Note>
            <Prose text={preset.advice} />
          </Note>
        )}
        {!profile && <NewName value={name} onChange={setName} />}
        {moved && <Note tone="warn">The stored key does not follow to another URL. Enter it again.</Note>}
        <ProfileFields
          key={preset.value}
          values={values}
          stored={moved ? [] : profile?.secrets}
          onChange={(changed) => setValues({ ...values, ...changed })}
        />
      </Form>
    </Dialog>
  );
}
