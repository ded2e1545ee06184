// The page of a sharing link, or of the widget's frame.

import type { Look } from "../server";
import "../theme/theme.css";
import { render } from "preact";
import { Notice, titleOf } from "./Messenger";
import { Share } from "./Share";
import { Widget } from "./Widget";
import { adopt, refusalText } from "./wording";
import "./visitor.css";

type Page = { gone: string; wording: Look["wording"] } | { channel: string; code?: string; look: Look };

function content(page: Page) {
  const root = document.documentElement;
  const wording = adopt("look" in page ? page.look.wording : page.wording);
  if ("gone" in page) return <Notice icon="chat" text={refusalText(page.gone, wording) ?? ""} />;
  const { channel, code, look } = page;
  document.title = titleOf(look, wording);
  root.dataset.theme = look.theme;
  root.style.setProperty("--accent", look.color);
  root.style.setProperty("--on-accent", look.on_color);
  return code ? (
    <Share channel={channel} code={code} look={look} wording={wording} />
  ) : (
    <Widget channel={channel} look={look} />
  );
}

const app = document.getElementById("app") as HTMLElement;
render(content(JSON.parse(app.dataset.page ?? "")), app);
