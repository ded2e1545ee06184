import { PATHS } from "../../chat/Icon";

export const ICONS = {
  plus: "M12 5v14M5 12h14",
  close: PATHS.close,
  check: PATHS.check,
  copy: PATHS.copy,
  menu: "M4 7h16M4 12h16M4 17h16",
  back: "M14 6l-6 6 6 6",
  bin: "M5 7h14M10 7V4h4v3M7 7l1 13h8l1-13M10.5 11v5M13.5 11v5",
  again: "M5 12a7 7 0 1 0 2.2-5.1L5 9M5 4.5V9h4.5",
  open: "M14 5h5v5M19 5l-8 8M17 14v4a1 1 0 0 1-1 1H6a1 1 0 0 1-1-1V8a1 1 0 0 1 1-1h4",
  leave: "M10 5H6a1 1 0 0 0-1 1v12a1 1 0 0 0 1 1h4M15 8l4 4-4 4M19 12H10",
  bolt: "M13 3L5 14h6l-1 7 8-11h-6z",
  publish: "M12 16V5M7 10l5-5 5 5M5 19h14",
  agent: "M7 8h10a3 3 0 0 1 3 3v5a3 3 0 0 1-3 3H7a3 3 0 0 1-3-3v-5a3 3 0 0 1 3-3zM12 8V4M9 12.5v2M15 12.5v2",
  chat: PATHS.chat,
  channel: "M12 11v2M8.5 8.5a5 5 0 0 0 0 7M15.5 8.5a5 5 0 0 1 0 7M5.6 5.6a9 9 0 0 0 0 12.8M18.4 5.6a9 9 0 0 1 0 12.8",
  model: "M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9",
  plug: "M9 3v5M15 3v5M6 8h12v3a6 6 0 0 1-12 0zM12 17v4",
  key: "M11 13l9-9M16 8l3 3M12 16a4 4 0 1 1-8 0 4 4 0 0 1 8 0z",
  history: "M12 7v5l3 2M21 12a9 9 0 1 1-18 0 9 9 0 0 1 18 0z",
  headset: "M5 14v-2a7 7 0 0 1 14 0v5a4 4 0 0 1-4 4h-2M5 13h3v5H6a1 1 0 0 1-1-1zM19 13h-3v5h3",
};

/** `path` is an SVG path in a box of 24. */
export function Icon({ path }: { path: string }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={path} />
    </svg>
  );
}

export function Logo() {
  return (
    <span class="logo">
      <span class="logo-mark">
        <Icon path="M4 16h16M6 16c6 0 6-8 12-8h2" />
      </span>
      Stellwerk
    </span>
  );
}
