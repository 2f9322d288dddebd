// Browse: search a release's dialogs, entities and triples.

import { count, entityLink, fill, get, h, link, markedText, searchBox, tripleText } from "./parts.js";

const LISTS = {
  dialogs: { noun: ["message"], label: "Search the dialogs ( / )", row: foundMessage },
  entities: { noun: ["entity", "entities"], label: "Search the entities ( / )", row: foundEntity },
  triples: { noun: ["triple"], label: "Search the triples ( / )", row: foundTriple },
};

export async function browse(body, tab, { q = "", id, iri }) {
  if (id) return fill(body, dialog(id, await get("browse/dialog", { id })));
  if (iri) return fill(body, entity(await get("browse/entity", { iri })));
  const { noun, label, row } = LISTS[tab];
  const total = h("span.note", { role: "status" }), list = h(`ul.results.${tab}`), more = h("div.row");

  async function show(text, isLatest = () => true, start = 0) {
    const found = await get(`browse/${tab}`, { q: text, start });
    if (!isLatest() || !body.isConnected) return;
    fill(list, [...list.children].slice(0, start), found.rows.map(row));
    total.textContent = count(found.total, ...noun);
    const shown = list.children.length;
    fill(more, shown < found.total && h("button", { onclick: () => show(text, isLatest, shown) }, "More"));
    history.replaceState(null, "", link(`browse/${tab}`, { q: text })); // so that Back returns to this search
  }

  await show(q);
  fill(body, h("div.row", {}, searchBox(label, q, show), total), list, more);
}

function foundMessage(message) {
  const place = h("a", { href: link("browse/dialogs", { id: message.dialog_id }) }, `Dialog ${message.dialog_id}`);
  return h("li.card", {}, h("p.note", {}, place, ` · ${message.role} · ${message.split}`), messageText(message));
}

function messageText(message) {
  const named = message.mentions.filter(({ iri }) => iri).map((mention) => h("span.chip", {}, entityLink(mention)));
  return [h("p", {}, markedText(message)), named.length && h("p.chips", {}, named)];
}

function foundEntity(found) {
  return h("li.card", {}, entityLink(found), h("p.iri", {}, found.iri));
}

function foundTriple(triple) {
  const notes = [triple.origin, triple.split, triple.confidence != null && `confidence ${triple.confidence.toFixed(2)}`,
    triple.doubtful && "position doubtful"];
  return h("li.card", {}, h("p", {}, h("b", {}, `${triple.key}: ${triple.value}`)), tripleText(triple),
    h("p.note", {}, notes.filter(Boolean).join(" · ")));
}

function dialog(id, { total, rows }) {
  const bubble = (message) => h(`div.bubble.${message.role}`, {}, h("span.role", {}, message.role), messageText(message));
  return [h("h2", {}, `Dialog ${id}`), shownOf(rows.length, total, "message"), h("div.log", {}, rows.map(bubble))];
}

function entity({ iri, label, mentions, neighbours }) {
  const group = ({ relation, incoming, total, entities }) => [
    h("dt", {}, incoming ? `${relation} of` : relation),
    h("dd.chips", {}, entities.map((other) => h("span.chip", {}, entityLink(other))),
      total > entities.length && h("span.note", {}, `and ${(total - entities.length).toLocaleString("en")} more`)),
  ];
  return h("article.card", {}, h("h2", {}, label), h("p.iri", {}, iri),
    h("p.note", {}, `Named ${count(mentions, "time")} in the dialogs.`),
    neighbours.length ? h("dl.facts", {}, neighbours.map(group)) : h("p", {}, "The release has no edges of this entity."));
}

function shownOf(shown, total, noun) {
  return h("p.note", {}, shown < total ? `The first ${shown} of ${count(total, noun)}` : count(total, noun));
}
