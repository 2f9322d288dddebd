// Measure: judge rows drawn at random, and see the precision with its interval.

import { evidence, savingStatus } from "./cards.js";
import { call, count, fill, get, h, inTurn, keyButton, notice } from "./parts.js";

const ENOUGH = 100;
const undoable = { catalogue: [], mentions: [], triples: [] };
const percent = (share) => `${Math.round(100 * share)}%`;

export async function measure(body, kind) {
  const turn = inTurn(), history = undoable[kind];
  const figure = h("aside.card", { role: "status" }), detail = h("div"), status = h("div");
  let state = await get(`measure/${kind}`);

  async function save(judgement) {
    try {
      state = await call(`page/measure/${kind}`, judgement, "PUT");
    } catch (error) {
      if (error.status === 409) state = await get(`measure/${kind}`);
      throw error;
    } finally {
      draw();
    }
  }

  const judge = (verdict) => turn(async () => {
    if (!state.card) return;
    const judgement = { sample: state.sample, row: state.card.row, verdict, was: null };
    await save(judgement);
    history.push(judgement);
  });

  const undo = () => turn(async () => {
    const last = history.pop();
    if (last) await save({ ...last, verdict: null, was: last.verdict });
  });

  function draw() {
    fill(detail, state.card ? evidence(kind, state.card) : h("p", {}, "No row is left to judge."));
    fill(figure, precision(state));
    fill(status, savingStatus(state));
  }

  draw();
  fill(body, h("div.split", {}, figure, h("div", {},
    h("article.card", {}, detail, h("div.row", {},
      keyButton("a", "Right", () => judge("right"), "right"),
      keyButton("r", "Wrong", () => judge("wrong"), "wrong"),
      keyButton("s", "Can't tell", () => judge("unsure")),
      keyButton("u", "Undo", undo))),
    status)));
}

function precision({ precision: found, judged, rows, outdated }) {
  const wanted = Math.min(ENOUGH, rows), interval = h("span");
  if (found) Object.assign(interval.style, { left: percent(found.low), width: percent(found.high - found.low) });
  return [
    h("p.note", {}, "Precision"),
    h("p.figure", {}, found ? percent(found.right / found.judged) : "–"),
    found && [h("div.interval", { "aria-hidden": "true" }, interval), h("p", {}, found.sentence)],
    outdated && notice("Rows that you judged have changed, so the last figure is dropped. This is a new sample."),
    h("progress", { value: judged, max: wanted, "aria-label": "Rows judged" }),
    h("p.note", {}, `${judged} of ${wanted} judged, drawn at random from ${count(rows, "row")}. `
      + `${ENOUGH} verdicts give at most ±10 points. They go into the report and the release's card, and correct nothing.`),
  ];
}
