// What keeps the installation from serving as usual, above every page.

import { useState } from "preact/hooks";
import { api, useLoad } from "./api";
import { useMe } from "./me";
import { Button } from "./ui/Button";
import { Note } from "./ui/blocks";
import { Dialog } from "./ui/Dialog";
import { Form } from "./ui/Form";
import { Check } from "./ui/fields";
import { toast } from "./ui/toast";

const REFRESH_SECONDS = 5;

export function Banners() {
  // Without the database no sign-in can be checked, and the refusal names the cause.
  const { data, error, reload } = useLoad("/api/status", REFRESH_SECONDS);
  const trouble = error ?? (data?.storage.state === "ok" ? undefined : data?.storage.detail);
  return (
    <div class="banners">
      {trouble && <Note tone={!error && data?.storage.state === "disk_low" ? "warn" : "bad"}>{trouble}</Note>}
      {data?.paused && <Paused report={data.paused.report} reload={reload} />}
    </div>
  );
}

function Paused({ report, reload }: { report: string[]; reload(): Promise<void> }) {
  const isOwner = useMe().rights.includes("own");
  const [open, setOpen] = useState(false);
  const [drop, setDrop] = useState(false);
  const resume = async () => {
    await api.post("/api/resume", { drop_undelivered: drop });
    await reload();
    toast("The channels are running.");
  };
  return (
    <>
      <Note tone="warn">
        <span>The channels are paused after a restore. Nothing is fetched or sent until an owner resumes them.</span>
        {isOwner && <Button onClick={() => setOpen(true)}>Review and resume</Button>}
      </Note>
      {open && (
        <Dialog title="Resume the channels" onClose={() => setOpen(false)}>
          <Form submit="Resume now" onSubmit={resume}>
            {report.map((line) => (
              <p>{line}</p>
            ))}
            <p>This server then takes over your bots. Stop any other that still uses them.</p>
            <Check label="Do not send what the backup held undelivered" value={drop} onChange={setDrop} />
          </Form>
        </Dialog>
      )}
    </>
  );
}
