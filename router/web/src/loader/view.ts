// The bubble and the panel, in a shadow root. It needs neither inline styles nor HTML strings, which sites forbid.

import type { Words } from "../chat/words";
import type { Look } from "../server";
import css from "./loader.css";

const CHAT =
  "M6 3h12a4 4 0 0 1 4 4v7a4 4 0 0 1-4 4h-5.6l-4.1 3.4A.8.8 0 0 1 7 20.8V18H6a4 4 0 0 1-4-4V7a4 4 0 0 1 4-4z";
const CHEVRON = "M6 9.5l6 6 6-6";

export interface View {
  host: HTMLElement;
  panel: HTMLElement;
  launcher: HTMLButtonElement;
  show(open: boolean, unread: number, words: Words): void;
}

export function createView(look: Look, inline: boolean): View {
  const host = document.createElement("stellwerk-chat");
  const root = host.attachShadow({ mode: "open" });
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(css);
  root.adoptedStyleSheets = [sheet];
  host.toggleAttribute("inline", inline);

  const box = add(root, "div", `box ${look.position} ${look.theme}`);
  box.style.setProperty("--color", look.color);
  box.style.setProperty("--on-color", look.on_color);
  const launcher = add(box, "button", "launcher");
  const panel = add(box, "div", "panel");
  const badge = add(launcher, "span", "badge");
  launcher.append(icon("chat", CHAT), icon("chevron", CHEVRON));

  function show(open: boolean, unread: number, words: Words) {
    box.classList.toggle("open", open);
    badge.textContent = unread ? `${unread}` : "";
    launcher.setAttribute("aria-expanded", `${open}`);
    launcher.setAttribute(
      "aria-label",
      open ? words.close : words.open + (unread ? `, ${words.new_messages}: ${unread}` : ""),
    );
  }
  return { host, panel, launcher, show };
}

function add<Tag extends keyof HTMLElementTagNameMap>(parent: Node, tag: Tag, className: string) {
  return parent.appendChild(Object.assign(document.createElement(tag), { className }));
}

function icon(name: string, shape: string): Element {
  const create = (tag: string) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const svg = create("svg");
  svg.setAttribute("class", name);
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.appendChild(create("path")).setAttribute("d", shape);
  return svg;
}
