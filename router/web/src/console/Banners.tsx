// What keeps the installation from serving as usual, above every page.

import { useLoad } from "./api";
import { Note } from "./ui/blocks";

interface Status {
  storage: { state: string; detail: string };
}

const REFRESH_SECONDS = 5;

export function Banners() {
  // Without the database no sign-in can be checked, and the refusal names the cause.
  const { data, error } = useLoad<Status>("/api/status", REFRESH_SECONDS);
  const trouble = error ?? (data?.storage.state === "ok" ? undefined : data?.storage.detail);
  return (
    <div class="banners">
      {trouble && <Note tone={!error && data?.storage.state === "disk_low" ? "warn" : "bad"}>{trouble}</Note>}
    </div>
  );
}
