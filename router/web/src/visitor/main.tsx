// The page of a sharing link, or of the widget's frame.

import type { Look } from "../server";
import "../theme/theme.css";
import { render } from "preact";
import { chooseLanguage } from "../loader/protocol";
import { Notice, titleOf } from "./Messenger";
import { Share } from "./Share";
import { Widget } from "./Widget";
import { refusalText } from "./words";
import "./visitor.css";

type Page = { gone: string } | { channel: string; code?: string; look: Look };

function content(page: Page) {
  const root = document.documentElement;
  const language = chooseLanguage("look" in page ? page.look.language : null);
  root.lang = language;
  if ("gone" in page) return <Notice icon="chat" text={refusalText(page.gone, language) ?? ""} />;
  const { channel, code, look } = page;
  document.title = titleOf(look, language);
  root.dataset.theme = look.theme;
  root.style.setProperty("--accent", look.color);
  root.style.setProperty("--on-accent", look.on_color);
  return code ? (
    <Share channel={channel} code={code} look={look} language={language} />
  ) : (
    <Widget channel={channel} look={look} />
  );
}

const app = document.getElementById("app") as HTMLElement;
render(content(JSON.parse(app.dataset.page ?? "")), app);
