// Markdown as elements. No text ever becomes HTML, and a picture becomes a link, so a reply loads nothing.

import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { type ComponentChildren, h } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { IconButton } from "./Icon";
import type { Words } from "./words";

const INLINE = ["strong", "em", "del", "link"];

export function Markdown({ text, words }: { text: string; words: Words }) {
  const shown = useKeepingUp(text);
  return useMemo(() => {
    try {
      return <div class="markdown">{render(Lexer.lex(shown, { gfm: true, breaks: true }), words)}</div>;
    } catch {
      return <div class="chat-plain">{shown}</div>; // Nested deeper than the stack allows.
    }
  }, [shown, words]);
}

/** Ends the markup that a running reply has only begun, so that no asterisks or half links flicker by. */
export function completed(text: string): string {
  const start = text.lastIndexOf("\n") + 1;
  const isOdd = (part: string, mark: string) => part.split(mark).length % 2 === 0;
  let line = text.slice(start);
  if (isOdd(text, "```") || line.includes("```")) return text;
  line = line.replace(/!?\[([^\][]{0,300})\]\([^)]*$/, "$1").replace(/\*+$/, "");
  if (isOdd(line, "`")) line = line.endsWith("`") ? line.slice(0, -1) : `${line}\``;
  if (isOdd(line, "**")) line = `${line.trimEnd()}**`;
  return text.slice(0, start) + line;
}

/** The words without their markup, for a screen reader. */
export function spoken(text: string): string {
  const wordsOf = (tokens: Token[]): string[] =>
    (tokens as MarkedToken[]).flatMap((token) => {
      if (token.type === "list") return wordsOf(token.items);
      if (token.type === "table")
        return [token.header, ...token.rows].flat().flatMap((cell) => [...wordsOf(cell.tokens), " "]);
      if ("tokens" in token && token.tokens) return [...wordsOf(token.tokens), INLINE.includes(token.type) ? "" : " "];
      return "text" in token ? decode(token.text) : " ";
    });
  try {
    return wordsOf(Lexer.lex(text)).join("");
  } catch {
    return text;
  }
}

/** A growing text is parsed anew each time, so the longer it is, the less often. */
function useKeepingUp(text: string): string {
  const [shown, setShown] = useState(text);
  const last = useRef(0);
  useEffect(() => {
    const show = () => {
      last.current = performance.now();
      setShown(text);
    };
    const timer = setTimeout(show, last.current + text.length / 100 - performance.now());
    return () => clearTimeout(timer);
  }, [text]);
  return text.length < 2000 ? text : shown;
}

export function CopyButton({ text, words }: { text: string; words: Words }) {
  const [copied, setCopied] = useState(false);
  const show = () => {
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  };
  const copy = () => navigator.clipboard.writeText(text).then(show, () => {});
  if (!navigator.clipboard) return null;
  return <IconButton icon={copied ? "check" : "copy"} label={copied ? words.copied : words.copy} onClick={copy} />;
}

function render(tokens: Token[], words: Words): ComponentChildren[] {
  return tokens.map((token) => element(token as MarkedToken, words));
}

function element(token: MarkedToken, words: Words): ComponentChildren {
  const inner = "tokens" in token && token.tokens ? render(token.tokens, words) : undefined;
  switch (token.type) {
    case "space":
    case "def":
      return null;
    case "text":
      return inner ?? decode(token.text);
    case "escape":
      return token.text;
    case "paragraph":
      return <p>{inner}</p>;
    case "heading":
      return h(`h${Math.min(token.depth + 2, 6)}`, null, inner);
    case "blockquote":
    case "strong":
    case "em":
    case "del":
    case "br":
    case "hr":
      return h(token.type, null, inner);
    case "codespan":
      return <code>{token.text}</code>;
    case "code":
      return (
        <div class="markdown-code">
          {scrolling("pre", words.code, <code>{token.text}</code>)}
          <CopyButton text={token.text} words={words} />
        </div>
      );
    case "list":
      return h(token.ordered ? "ol" : "ul", { start: token.start || undefined }, render(token.items, words));
    case "list_item":
      return <li>{inner}</li>;
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "table":
      return scrolling("div", words.table, table(token, words));
    case "link":
      return link(token.href, inner);
    case "image":
      return link(token.href, token.text ? `${words.image}: ${token.text}` : words.image);
    case "html":
      if (/^<br ?\/?>$/i.test(token.raw)) return <br />; // The only way to break a line in a table.
      return token.block ? <p class="chat-plain">{token.raw.trimEnd()}</p> : token.raw;
  }
}

function link(target: string, content: ComponentChildren): ComponentChildren {
  const href = decode(target);
  if (!/^(https?:\/\/|mailto:|tel:)/i.test(href)) return content;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer nofollow">
      {content}
    </a>
  );
}

function table({ header, rows }: Tokens.Table, words: Words) {
  const row = (cells: Tokens.TableCell[]) => (
    <tr>
      {cells.map((cell) =>
        h(cell.header ? "th" : "td", { style: { textAlign: cell.align } }, render(cell.tokens, words)),
      )}
    </tr>
  );
  return (
    <table>
      <thead>{row(header)}</thead>
      <tbody>{rows.map(row)}</tbody>
    </table>
  );
}

/** It takes the focus, so that a keyboard can scroll it. */
function scrolling(tag: string, label: string, content: ComponentChildren) {
  return h(tag, { class: "markdown-scroll", tabIndex: 0, role: "group", "aria-label": label }, content);
}

function decode(text: string): string {
  const parse = (entity: string) => new DOMParser().parseFromString(`<p>${entity}`, "text/html").body.textContent;
  return text.replace(/&#?\w{1,32};/g, parse);
}
