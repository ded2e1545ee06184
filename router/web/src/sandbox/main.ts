// Stands between the console and an app, and passes messages on. The app runs one frame further in, so that this
// page's policy also keeps it from navigating its own frame to an origin that it has not declared.

import "./sandbox.css";

const OURS = "ui/notifications/sandbox-";

/** An opaque origin has no storage, and many apps break where merely asking for it throws. This one lasts as the view does. */
function lendStorage() {
  for (const name of ["localStorage", "sessionStorage"]) {
    const kept = new Map<string, string>();
    const value: Storage = {
      getItem: (key) => kept.get(`${key}`) ?? null,
      setItem: (key, text) => void kept.set(`${key}`, `${text}`),
      removeItem: (key) => void kept.delete(`${key}`),
      clear: () => kept.clear(),
      key: (place) => [...kept.keys()][place] ?? null,
      get length() {
        return kept.size;
      },
    };
    Object.defineProperty(window, name, { value });
  }
}

const view = document.createElement("iframe");

addEventListener("message", ({ source, data }) => {
  const isOurs = String(data?.method).startsWith(OURS);
  if (source === parent && data?.method === `${OURS}resource-ready` && !view.isConnected) {
    view.title = "App";
    view.sandbox.add("allow-scripts", "allow-forms");
    if (data.params.permissions?.clipboardWrite) view.allow = "clipboard-write *";
    view.srcdoc = `<script>(${lendStorage})()</script>${data.params.html}`;
    document.body.replaceChildren(view);
  } else if (source === parent && !isOurs) {
    view.contentWindow?.postMessage(data, "*");
  } else if (source && source === view.contentWindow && !isOurs) {
    parent.postMessage(data, "*");
  }
});

// Only the console may frame this page. Opened by itself it has no parent, and so is never given an app.
if (parent !== window) parent.postMessage({ jsonrpc: "2.0", method: `${OURS}proxy-ready`, params: {} }, "*");
