import { useLoad } from "../api";
import { Select } from "../ui/fields";

export function AgentFilter({ value, onChange }: { value: string; onChange(agent: string): void }) {
  const names = useLoad("/api/search/choices").data?.agents ?? [];
  return <Select label="Agent" options={[["", "All agents"], ...names]} value={value} onChange={onChange} />;
}
