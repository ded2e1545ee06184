// Keeps an open session current, and takes it off the screen once it has been archived or erased.

import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { keepUnsent } from "../../chat/unsent";
import type { Archive, Standing } from "../../server";
import { path, useLoad } from "../api";
import { BOX } from "../archives/ArchivedBar";
import { REFRESH_SECONDS } from "../desk/overview";
import { Empty, Loaded } from "../ui/blocks";
import { ICONS } from "../ui/Icon";
import { type Session, unsentKeys } from "./session";

export interface Opened {
  session: Session;
  url: string;
  standing: Standing;
  /** Reads the standing again. */
  changed(): Promise<unknown>;
}

interface Props {
  id: string;
  /** The address of the list that it is in. */
  list: string;
  children(opened: Opened): ComponentChildren;
}

export function OpenSession({ id, list, children }: Props) {
  const url = path`/api/sessions/${id}`;
  const standing = useLoad<Standing>(`${url}/desk`, REFRESH_SECONDS);
  if (standing.isGone) return <Gone id={id} list={list} />;
  return (
    <Loaded from={standing}>
      {(found) => (
        <Named url={url}>{(session) => children({ session, url, standing: found, changed: standing.reload })}</Named>
      )}
    </Loaded>
  );
}

function Named({ url, children }: { url: string; children(session: Session): ComponentChildren }) {
  return <Loaded from={useLoad<Session>(url)}>{children}</Loaded>;
}

function Gone({ id, list }: Omit<Props, "children">) {
  const archive = useLoad<Archive>(path`/api/archives/${id}`);
  useEffect(() => {
    if (archive.isGone) for (const key of Object.values(unsentKeys(id))) keepUnsent(key, { text: "" });
  }, [archive.isGone, id]);
  const link = (href: string, text: string) => (
    <a class="button" href={href}>
      {text}
    </a>
  );
  if (archive.isGone) {
    const lead = "It has been erased, or has never existed.";
    return <Empty icon={ICONS.bin} title="This session is gone" lead={lead} actions={link(list, "Back to the list")} />;
  }
  return (
    <Loaded from={archive}>
      {() => <Empty icon={BOX} title="This session has been archived" actions={link(`#/archives/${id}`, "Read it")} />}
    </Loaded>
  );
}
