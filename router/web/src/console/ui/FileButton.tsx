import { useRef } from "preact/hooks";
import { Button } from "./Button";
import { ICONS } from "./Icon";

interface Props {
  /** The text of the button. */
  label: string;
  accept: string;
  onChoose(file: File): void;
}

/** Asks for one file. */
export function FileButton({ label, accept, onChoose }: Props) {
  const input = useRef<HTMLInputElement>(null);
  const chosen = ({ currentTarget }: { currentTarget: HTMLInputElement }) => {
    const file = currentTarget.files?.[0];
    currentTarget.value = ""; // So that the same file can be chosen again.
    if (file) onChoose(file);
  };
  return (
    <>
      <Button icon={ICONS.publish} onClick={() => input.current?.click()}>
        {label}
      </Button>
      <input ref={input} type="file" accept={accept} hidden onChange={chosen} />
    </>
  );
}
