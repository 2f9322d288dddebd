// What the review and measure views share.

import { count, fill, get, h, link, markedText, notice, tripleText } from "./parts.js";

const QUESTIONS = {
  catalogue: "Is this the catalogue item's entity?",
  mentions: "Do the marked words mean this?",
  triples: "Does the response give the speaker's own value?",
};

/** What a row claims, and the evidence to judge it by. `notes` would sway a measurement, so only a review has them. */
export function evidence(kind, card, notes = []) {
  return [
    h("p.note", {}, QUESTIONS[kind]),
    h("h2", {}, kind !== "triples" && [card.title, h("span.arrow", {}, " → ")], h("span.claim", {}, card.claim)),
    card.iri && h("p.iri", {}, h("a", { href: link("browse/entities", { iri: card.iri }), target: "_blank" }, card.iri)),
    card.message && h("p.bubble", {}, h("span.role", {}, card.message.role), markedText(card.message)),
    card.message && h("p.note", {},
      h("a", { href: link("browse/dialogs", { id: card.message.dialog_id }), target: "_blank" }, "The whole dialog")),
    card.triple && tripleText(card.triple),
    kind === "catalogue" && card.iri && factsAbout(card.iri),
    notes.length && h("p.chips", {}, notes.map((note) => h("span.chip", {}, note))),
  ];
}

function factsAbout(iri) {
  const list = h("dl.facts");
  const row = ({ relation, entities }) =>
    [h("dt", {}, relation), h("dd", {}, entities.slice(0, 4).map(({ label }) => label).join(", "))];
  // The card is of use without them.
  get("browse/entity", { iri }).then(
    ({ neighbours }) => fill(list, neighbours.filter(({ incoming }) => !incoming).slice(0, 8).map(row)),
    () => {},
  );
  return list;
}

/** Where the verdicts are saved, and what `dvc repro` will do about them. */
export function savingStatus({ read_only, file, needs_upgrade, pending }) {
  if (read_only) return notice(read_only);
  const saved = `Verdicts are saved at once to \`${file}\`. `;
  if (needs_upgrade) return notice(`${saved}This workspace's dvc.yaml does not name that file: run \`dialoom upgrade\`, then \`dvc repro\`.`);
  if (!pending.stages.length) return notice(`${saved}Nothing in it is waiting for \`dvc repro\`.`, "note");
  return notice(`${saved}\`dvc repro\` will now rerun up to ${count(pending.stages.length, "stage")}: ${pending.stages.join(", ")}.`);
}
