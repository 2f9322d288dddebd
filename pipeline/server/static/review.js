// Review: accept, reject or correct one card after another.

import { evidence, savingStatus } from "./cards.js";
import { call, count, fill, get, h, inTurn, keyButton, searchBox } from "./parts.js";

const NEARLY_DONE = 5; // cards left, at which more are fetched
const undoable = { catalogue: [], mentions: [], triples: [] };

export async function review(body, kind, { q = "" }) {
  const turn = inTurn(), history = undoable[kind];
  const list = h("ol.queue", { "aria-label": "Queue" }), detail = h("article.card"), total = h("span.note");
  const status = h("div", { role: "status" }), done = h("p.note", { role: "status" });
  const withDecided = h("input", { type: "checkbox", onchange: () => turn(load) });
  const search = searchBox("Search ( / )", q, () => turn(load));
  let cards = [], at = 0, next = 0, readOnly = false;

  async function load() {
    [cards, at, next] = [[], 0, 0];
    await loadMore();
    draw();
  }

  async function loadMore() {
    const page = await get(`review/${kind}`, { q: search.value, start: next, decided: withDecided.checked });
    cards.push(...page.cards);
    [next, readOnly] = [page.next, Boolean(page.read_only)];
    total.textContent = count(page.total, "row");
    fill(status, savingStatus(page));
  }

  async function moveTo(place) {
    if (next !== null && place + NEARLY_DONE >= cards.length) await loadMore();
    at = Math.max(0, Math.min(place, cards.length - 1));
    draw();
  }

  async function save(key, decision, was) {
    try {
      fill(status, savingStatus(await call(`page/review/${kind}`, { key, decision, was }, "PUT")));
    } catch (error) {
      if (error.status === 409) {
        withDecided.checked = true;
        await load();
      }
      throw error;
    }
    for (const card of cards) if (same(card.key, key)) card.decision = decision;
  }

  /** `choose` is given the card once the earlier keystrokes have taken effect. */
  const decide = (choose, everywhere = false) => turn(async () => {
    const card = cards[at], choice = card && choose(card);
    if (!choice) return;
    const [key, was] = everywhere ? [{ ...card.key, text: "" }, null] : [card.key, card.decision];
    await save(key, choice.cells, was);
    history.push({ key, was, decision: choice.cells, card });
    if (everywhere) for (const other of cards) other.nowhere ||= other.key.words === key.words;
    done.textContent = `Saved: ${card.title} → ${choice.label}${everywhere ? " anywhere" : ""}`;
    await moveTo(at + 1);
  });

  const undo = () => turn(async () => {
    if (!history.length) return void (done.textContent = "Nothing to undo.");
    const { key, was, decision, card } = history.at(-1);
    await save(key, was, decision).catch((error) => {
      if (error.status === 409) history.pop();
      throw error;
    });
    history.pop();
    if (key.text === "") for (const other of cards) other.nowhere &&= other.key.words !== key.words;
    done.textContent = `Undone: ${card.title}`;
    const place = cards.findIndex((other) => same(other.key, card.key));
    if (place < 0) cards.splice(at, 0, Object.assign(card, { decision: was, nowhere: false }));
    await moveTo(place < 0 ? at : place);
  });

  function draw() {
    fill(list, cards.map((card, place) => h("li", { "aria-current": place === at && "true" },
      h("button", { tabindex: -1, onclick: () => turn(() => moveTo(place)) },
        h("b", {}, card.title), h("small", {}, card.claim), verdictOn(card)))));
    const current = list.children[at], card = cards[at];
    if (!card) return fill(detail, h("p.note", {}, "Nothing is left to review here."));
    list.scrollTop = current.offsetTop - (list.clientHeight - current.clientHeight) / 2;
    fill(detail, verdictOn(card), evidence(kind, card, card.notes), !readOnly && choices(card));
  }

  function choices(card) {
    const others = h("div");
    const offer = ({ label, note }, place) =>
      keyButton(`${place + 1}`, h("span", {}, label, note && h("small", {}, note)), () => decide((now) => now.candidates[place]));
    return [
      h("div.row", {},
        keyButton("a", "Accept", () => decide((now) => now.accept), "right"),
        keyButton("r", "Reject", () => decide((now) => now.reject), "wrong"),
        kind === "mentions" && keyButton("x", "Never a name", () => decide((now) => now.reject, true), "wrong"),
        keyButton("o", "Other…", () => fill(others, otherChoice(kind, (choice) => decide(() => choice))).querySelector("input").focus())),
      h(kind === "triples" ? "div.row" : "div.candidates", {}, card.candidates.slice(0, 9).map(offer)),
      others,
    ];
  }

  await load();
  fill(body,
    h("div.row", {}, search, h("label", {}, withDecided, " Show decided"), total),
    h("div.split", {}, list, h("div", {}, detail, h("div.row", {},
      keyButton("k", "Previous", () => turn(() => moveTo(at - 1))),
      keyButton("j", "Next", () => turn(() => moveTo(at + 1))),
      !readOnly && keyButton("u", "Undo", undo), done), status)));
}

const same = (one, other) => Object.keys(one).every((name) => one[name] === other[name]);

function verdictOn(card) {
  if (card.nowhere && !card.decision) return h("span.verdict.wrong", {}, "never a name");
  if (!card.decision) return null;
  if (same(card.accept.cells, card.decision)) return h("span.verdict.right", {}, "accepted");
  if (same(card.reject.cells, card.decision)) return h("span.verdict.wrong", {}, "rejected");
  return h("span.verdict", { title: Object.values(card.decision).join(" ") }, "corrected");
}

/** A box in which to find an answer that is no candidate. Enter takes the first that is found. */
function otherChoice(kind, choose) {
  const found = h("div.candidates");
  const offer = (choice) =>
    h("button", { type: "button", onclick: () => choose(choice) }, h("span", {}, choice.label, h("small", {}, choice.note)));
  const label = kind === "triples" ? "The value, as the response writes it" : "A name or an IRI";
  const box = searchBox(label, "", async (text, isLatest) => {
    const choices = await findChoices(kind, text.trim());
    if (isLatest()) fill(found, choices.map(offer));
  });
  const onsubmit = async (event) => {
    event.preventDefault();
    const [first] = await findChoices(kind, box.value.trim());
    if (first) choose(first);
  };
  const onkeydown = (event) => event.key === "Escape" && event.currentTarget.remove();
  return h("form", { onsubmit, onkeydown }, h("div.row", {}, box), found);
}

async function findChoices(kind, q) {
  if (!q) return [];
  if (kind === "triples") return [{ label: q, cells: { states: "yes", value: q } }];
  const blank = kind === "mentions" ? { item_id: "", iri: "" } : {};
  const [entities, items] = await Promise.all([get("browse/entities", { q }), kind === "mentions" && get("browse/items", { q })]);
  const typed = /^<?\w+:\S/.test(q) ? [{ label: q, iri: q }] : [];
  return [
    ...(items.rows ?? []).slice(0, 4).map(({ label, item_id }) => ({ label, note: `item ${item_id}`, cells: { ...blank, item_id } })),
    ...[...entities.rows.slice(0, 6), ...typed].map(({ label, iri }) => ({ label, note: iri, cells: { ...blank, iri } })),
  ];
}
