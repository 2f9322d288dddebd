// Shows the view that the address names: #VIEW/TAB?QUERY.

import { browse } from "./browse.js";
import { chat } from "./chat.js";
import { measure } from "./measure.js";
import { fill, get, h, notice, reporting, showProblem } from "./parts.js";
import { review } from "./review.js";

// Each tab has a label, and the release or model that it needs.
const JUDGED = {
  catalogue: ["Catalogue links", "knowledge"],
  mentions: ["Mentions", "knowledge"],
  triples: ["Triples", "profiles"],
};
const VIEWS = {
  chat: [chat, { kbrd: ["Recommender", "recommender"], profile: ["Profile bot", "profile"] }],
  review: [review, JUDGED],
  measure: [measure, JUDGED],
  browse: [browse, { dialogs: ["Dialogs", "knowledge"], entities: ["Entities", "knowledge"], triples: JUDGED.triples }],
};
const main = document.querySelector("main");
let visits = 0;

async function show() {
  const visit = ++visits;
  showProblem("");
  let site;
  try {
    site = await get("site");
  } catch (error) {
    if (error.status !== 401) throw error;
    return askForToken();
  }
  if (visit !== visits) return;
  const [place, query] = location.hash.slice(1).split("?");
  const [askedView, askedTab] = place.split("/");
  const served = (tabs) => Object.keys(tabs).find((tab) => !site.lacks[tabs[tab][1]]);
  const name = Object.hasOwn(VIEWS, askedView) ? askedView : served(VIEWS.chat[1]) ? "chat" : "browse";
  const [view, tabs] = VIEWS[name];
  const tab = Object.hasOwn(tabs, askedTab) ? askedTab : (served(tabs) ?? Object.keys(tabs)[0]);

  document.getElementById("site").textContent = site.name;
  for (const item of document.querySelectorAll("header a")) item.ariaCurrent = item.hash === `#${name}` ? "page" : null;
  const links = Object.entries(tabs).map(([key, [label]]) =>
    h("a", { href: `#${name}/${key}`, "aria-current": key === tab && "page" }, label));
  const body = h(`section.${name}`, { tabindex: -1 }, h("p.note", {}, "Loading…"));
  fill(main, h("nav.tabs", { "aria-label": "Subjects" }, links), body);
  body.focus({ preventScroll: true });
  const lack = site.lacks[tabs[tab][1]];
  try {
    if (lack) fill(body, notice(lack));
    else await view(body, tab, Object.fromEntries(new URLSearchParams(query)), site);
  } catch (error) {
    fill(body, notice(error.message));
  }
}

function askForToken() {
  if (sessionStorage.getItem("token")) showProblem("That is not the server's token.");
  const field = h("input", { type: "password", required: true, pattern: "[!-~]+" });
  const onsubmit = (event) => {
    event.preventDefault();
    sessionStorage.setItem("token", field.value);
    return show();
  };
  fill(main, h("form.card.row", { onsubmit }, h("label.row", {}, "Token", field), h("button.primary", {}, "Open")));
  field.focus();
}

function pressKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target.matches("input:not([type=checkbox])")) {
    const isLeaving = event.key === "Escape" || (event.key === "Enter" && event.target.type === "search");
    if (isLeaving && !event.target.form) {
      event.preventDefault();
      event.target.blur();
    }
    return;
  }
  const key = CSS.escape(event.key.toLowerCase());
  const target = main.querySelector(key === "\\/" ? "input[type=search]" : `[aria-keyshortcuts="${key}"]`);
  // A held key would decide cards that nobody has read.
  if (!target || (event.repeat && !"jk".includes(event.key))) return;
  event.preventDefault();
  if (target.matches("input")) target.select();
  else target.click();
}

addEventListener("hashchange", reporting(show));
addEventListener("keydown", pressKey);
document.getElementById("problem").addEventListener("click", () => showProblem(""));
reporting(show)();
