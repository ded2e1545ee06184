import { Choices } from "../ui/fields";
import { NumberField } from "../ui/NumberField";

interface Props {
  /** The live version. */
  live: number;
  /** As typed. Undefined for everyone. */
  percent?: string;
  onChange(percent?: string): void;
}

/** Who gets the version that is being published. */
export function Rollout({ live, percent, onChange }: Props) {
  return (
    <>
      <Choices
        label="Who gets it"
        value={percent === undefined ? "all" : "canary"}
        onChange={(choice) => onChange(choice === "all" ? undefined : "10")}
        choices={[
          { value: "all", title: "Everyone", text: "Every channel and key, from the next reply on." },
          { value: "canary", title: "Canary", text: "A share of the sessions, until you promote it." },
        ]}
      />
      {percent !== undefined && (
        <NumberField
          label="Percent of the sessions"
          hint={`The rest stay on version ${live}.`}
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
