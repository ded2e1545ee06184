let save = download;

/** Offers it as a download. Whatever its type, the browser never opens it. */
export function saveFile(content: Blob, name: string): void {
  save(content, name);
}

/** For a sandboxed page, which cannot start a download itself. */
export function saveFilesWith(other: typeof save): void {
  save = other;
}

function download(content: Blob, name: string): void {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function fileSize(bytes?: number): string {
  if (bytes === undefined) return "";
  return bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}
