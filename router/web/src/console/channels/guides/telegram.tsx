import type { Guide } from "../../plugin";

export default {
  kind: "telegram",
  title: "Telegram",
  summary: "A bot for private chats and groups.",
  order: 30,
  icon: "M20.5 4.5L3.5 11l5.5 2.5L11 19l3-3.5 4 3zM9 13.5l11.5-9",
  fields: ["bot_token", "mode"],
  hints: { bot_token: "Such as `123456:ABC-def`. It is stored encrypted." },
  steps: () => [
    <>
      In Telegram, send <code>/newbot</code> to{" "}
      <a href="https://t.me/BotFather" target="_blank" rel="noreferrer">
        @BotFather
      </a>{" "}
      and answer its two questions.
    </>,
    "Paste the token that it gives you below. Save, and write to your bot.",
  ],
} satisfies Guide;
