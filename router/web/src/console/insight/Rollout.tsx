import type { Agent } from "../../server";
import { Choices } from "../ui/fields";
import { NumberField } from "../ui/NumberField";

interface Props {
  agent: Agent;
  /** As typed. Undefined for everyone. */
  percent?: string;
  onChange(percent?: string): void;
}

/** Who gets the version that is being published. */
export function Rollout({ agent: { live_version, canary }, percent, onChange }: Props) {
  if (!live_version) return null;
  const ending = canary?.state === "open" ? ` This ends the canary of version ${canary.version}.` : "";
  return (
    <>
      <Choices
        label="Who gets it"
        value={percent === undefined ? "all" : "canary"}
        onChange={(choice) => onChange(choice === "all" ? undefined : "10")}
        choices={[
          { value: "all", title: "Everyone", text: `Every channel and key, from the next reply on.${ending}` },
          { value: "canary", title: "Canary", text: `A share of the sessions, until you promote it.${ending}` },
        ]}
      />
      {percent !== undefined && (
        <NumberField
          label="Percent of the sessions"
          hint={`The rest stay on version ${live_version}.`}
          min={0.1}
          max={100}
          required
          value={percent ? Number(percent) : undefined}
          onChange={(number) => onChange(`${number ?? ""}`)}
        />
      )}
    </>
  );
}
