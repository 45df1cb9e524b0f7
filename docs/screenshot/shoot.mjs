// Renders a Block Kit message, modal or Home view to a PNG, offline:
//   node shoot.mjs PAYLOAD.json OUT.png [WIDTH]
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { createElement } from "react";
import { renderToStaticMarkup } from "react-dom/server";

const require = createRequire(import.meta.url);
const { Message } = require("slack-blocks-to-jsx");

const LOGO = `data:image/svg+xml,${encodeURIComponent(
  `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 36 36"><rect width="36" height="36"
   rx="8" fill="#1f3a5f"/><path d="M8 9h20l-5 19H13z" fill="#f5b942"/></svg>`,
)}`;

function fail(message) {
  console.error(message);
  process.exit(1);
}

function findChromium() {
  const folders = process.env.PATH.split(delimiter);
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const found = names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  return found ?? fail("No Chromium on PATH. Install it and run this again.");
}

// Mends two ways in which the renderer differs from Slack: it leaves verbatim text unformatted,
// and it reads an escaped "<" as markup.
function asSlackReads(_, value) {
  if (value?.type !== "mrkdwn") return value;
  return { type: "mrkdwn", text: value.text.replaceAll("&lt;", "&lt;\u2060") };
}

// The renderer draws no modal, and no picker's choice. So a modal becomes a page with its title
// and its button, and what a picker holds becomes its placeholder.
function asPage(view) {
  if (view.type !== "modal") return view;
  for (const { element } of view.blocks.filter((block) => block.type === "input")) {
    const chosen = element.initial_options ?? [element.initial_option].filter(Boolean);
    const text = element.initial_date ?? chosen.map((one) => one.text.text).join(", ");
    if (!text) continue;
    for (const name of ["initial_options", "initial_option", "initial_date"]) delete element[name];
    Object.assign(element, { type: "number_input", initial_value: "", placeholder: { type: "plain_text", text } });
  }
  const submit = { type: "button", text: view.submit ?? view.close, style: "primary", action_id: "submit" };
  const title = { type: "header", text: view.title };
  return { type: "home", blocks: [title, ...view.blocks, { type: "actions", elements: [submit] }] };
}

function lato(subset, weight, style) {
  const file = require.resolve(`@fontsource/lato/files/lato-${subset}-${weight}-${style}.woff2`);
  return `@font-face { font-family: "Lato ${subset}"; font-weight: ${weight}; font-style: ${style};
    src: url(data:font/woff2;base64,${readFileSync(file, "base64")}) }`;
}

function page(payload, width) {
  const fonts = ["latin", "latin-ext"].flatMap((subset) =>
    [400, 700].flatMap((weight) => ["normal", "italic"].map((s) => lato(subset, weight, s))),
  );
  const card = createElement(Message, {
    blocks: payload.blocks,
    name: "Keystone",
    logo: LOGO,
    theme: "light",
    time: new Date(2026, 0, 5, 9, 0),
    withoutWrapper: payload.type === "home",
  });
  return `<!doctype html><meta charset="utf-8"><style>
    ${readFileSync(require.resolve("slack-blocks-to-jsx/dist/style.css"), "utf8")}
    ${fonts.join("\n")}
    body { margin: 0; background: white }
    main { width: ${width}px; padding: 12px 16px }
    main #slack_blocks_to_jsx, main #slack_blocks_to_jsx :not(code, pre, code *, pre *) {
      font-family: "Lato latin", "Lato latin-ext", "Noto Color Emoji", sans-serif !important }
    </style><main>${renderToStaticMarkup(card)}</main>`;
}

const [source, target, width = "600"] = process.argv.slice(2);
if (!target) fail("Usage: node shoot.mjs PAYLOAD.json OUT.png [WIDTH]");
let payload;
try {
  payload = JSON.parse(readFileSync(source, "utf8"), asSlackReads);
} catch (error) {
  fail(`Cannot read ${source}: ${error.message}`);
}
if (!Array.isArray(payload?.blocks)) fail(`${source} must hold {"blocks": [...]}.`);

const html = page(asPage(payload), Number(width));
const browser = await chromium.launch({
  executablePath: findChromium(),
  args: ["--disable-gpu", "--disable-quic", "--disable-background-networking"],
});
try {
  const tab = await browser.newPage({ deviceScaleFactor: 2, offline: true });
  await tab.setContent(html);
  await tab.getByText("External data source").evaluateAll((notes) => notes.forEach((n) => n.remove()));
  await tab.evaluate(() => document.fonts.ready);
  await tab.locator("main").screenshot({ path: target });
} finally {
  await browser.close();
}
