// Chat with either bot. A conversation lives only in this tab's memory.

import { call, fill, get, h, inTurn, markedText, notice } from "./parts.js";

const ITEMS = 5;
const CONTEXT_MESSAGES = 100;
const STANCES = { demand: "wants", taste: "likes" };
const SOURCES = {
  generated: "written by the model",
  retrieved: "retrieved from the corpus",
  composed: "composed from a pattern",
  repeated: "repeated",
  guard: "a fixed reply of the guard",
};
const kept = { kbrd: { turns: [], drop: [] }, profile: { turns: [] } };

export async function chat(body, name, _query, site) {
  const talk = kept[name], turn = inTurn();
  const log = h("div.log", { role: "log", tabindex: 0, "aria-label": "Conversation" }), side = h("aside");
  const bot = await (name === "kbrd" ? recommender : profileBot)(talk, side, turn, site);
  const field = h("input", { "aria-label": "Message", placeholder: bot.example, maxlength: 10000, autocomplete: "off" });

  const bubble = (said) => h(`div.bubble.${said.role}`, {}, h("p", {}, markedText(said)), said.note && h("small", {}, said.note));

  function draw() {
    fill(log, talk.turns.length ? talk.turns.map(bubble) : notice(bot.opening, "note"));
    log.scrollTop = log.scrollHeight;
    bot.draw();
  }

  async function send(text) {
    const said = { role: "seeker", text };
    talk.turns.push(said);
    draw();
    log.ariaBusy = "true";
    try {
      const reply = await bot.answer(said);
      if (reply) talk.turns.push({ role: "recommender", ...reply });
    } catch (error) {
      talk.turns.pop();
      field.value ||= text;
      throw error;
    } finally {
      log.ariaBusy = null;
      draw();
    }
  }

  const onsubmit = (event) => {
    event.preventDefault();
    const text = field.value.trim();
    field.value = "";
    if (text) turn(() => send(text));
  };
  const restart = () => turn(() => {
    Object.assign(talk, { turns: [], drop: [], found: null });
    draw();
    field.focus();
  });
  const form = h("form.row", { onsubmit }, field, h("button.primary", {}, "Send"), h("button", { type: "button", onclick: restart }, "New chat"));
  fill(body, h("div.talk", {}, h("div.card", {}, log, form), side));
  draw();
  field.focus();
}

function recommender(talk, side, turn, site) {
  const request = (turns) => ({ turns: turns.map(({ role, text }) => ({ role, text })), drop: talk.drop, explain: true });
  const recommend = (turns) => call("recommend", { ...request(turns), k: ITEMS });

  async function mentionsIn(text, earlier) {
    const context = earlier.slice(-CONTEXT_MESSAGES).map((said) => said.text);
    return (await call("annotate/entities", { text, context })).mentions;
  }

  async function itemsOrGuard({ text }) {
    const screened = await call("page/screen", { text });
    return screened.guard ? { ...talk.found, ...screened, items: [] } : recommend(talk.turns);
  }

  async function answer(said) {
    const asked = site.lacks.responder ? itemsOrGuard(said) : call("chat/kbrd", request(talk.turns));
    const [found, mentions] = await Promise.all([asked, mentionsIn(said.text, talk.turns.slice(0, -1))]);
    const { reply, guard, composed, items } = found;
    said.mentions = mentions;
    // A question about an item leaves that item on show.
    talk.found = { ...found, items: items.length || guard || !reply ? items : talk.found?.items };
    if (reply === undefined) return null;
    const note = guard ? SOURCES.guard : composed ? "composed from the release's facts" : SOURCES.generated;
    return { text: reply, note, mentions: await mentionsIn(reply, talk.turns) };
  }

  const drop = (want) => turn(async () => {
    talk.drop.push(want.id);
    talk.found = await recommend(talk.turns.slice(0, talk.turns.findLastIndex(({ role }) => role === "seeker") + 1));
    draw();
    (side.querySelector(".chip button") ?? side.parentNode.querySelector("input")).focus();
  });

  function draw() {
    const { state, loosened = [], items = [] } = talk.found ?? {};
    const chip = (want) => h(`span.chip.${want.stance}`, {},
      STANCES[want.stance] && h("small", {}, STANCES[want.stance]), want.text,
      loosened.some(({ id }) => id === want.id) && h("small", {}, "(loosened)"),
      h("button", { "aria-label": `Remove ${want.text}`, onclick: () => drop(want) }, "×"));
    const opinions = ["liked", "disliked", "seen"].map((kind) =>
      state?.[kind].map(({ title }) => h("span.chip", {}, h("small", {}, kind), title)));
    const chips = [state?.wants.map(chip), opinions].flat(2).filter(Boolean);
    fill(side,
      h("h2", {}, "What you want"), chips.length ? h("p.chips", {}, chips) : h("p.note", {}, "Nothing yet."),
      h("h2", {}, "Items"), items.length ? h("ol.results", {}, items.slice(0, ITEMS).map(item)) : h("p.note", {}, "None yet."));
  }

  const opening = "Say what you liked, or what you are looking for.";
  return { answer, draw, example: "Message", opening: site.lacks.responder ? `${opening} You get items, but no replies. ${site.lacks.responder}` : opening };
}

function item({ title, score, fits = [], facts = {}, paths = [] }, rank) {
  const { description, ...rest } = facts;
  const rows = Object.entries(rest).filter(([, values]) => values != null)
    .map(([relation, values]) => [h("dt", {}, relation), h("dd", {}, [values].flat().slice(0, 5).join(", "))]);
  return h("li.card", {}, h("details", { open: rank === 0 },
    h("summary", {}, h("b", {}, title), h("span.note", {}, `${(100 * score).toFixed(1)}%`)),
    fits.length && h("ul.fits", {}, fits.map((fit) => h("li", {}, fit))),
    paths.length && h("div.paths", {}, paths.map(graphPath)),
    description && h("p.note", {}, description),
    h("dl.facts", {}, rows)));
}

/** "A -starring-> B <-director- C", with the relations set apart. */
function graphPath(path) {
  const step = (part, at) => at % 2 === 0 ? h("span.node", {}, part)
    : h("span.edge", {}, part.startsWith("<") ? ` ← ${part.slice(2, -1)} ` : ` ${part.slice(1, -2)} → `);
  return h("p.path", {}, path.split(/ (-[^<>]+?->|<-[^<>]+?-) /).map(step));
}

async function profileBot(talk, side) {
  talk.profile ??= await get("profile");
  const valueOf = (entry) => entry?.value ?? entry ?? "";

  async function answer(said) {
    const history = talk.turns.slice(0, -1).map(({ text }) => text);
    const profile = Object.fromEntries(Object.entries(talk.profile).filter(([, entry]) => valueOf(entry) !== ""));
    talk.found = await call("chat/profile", { post: said.text, profile, history });
    const { reply, key, source } = talk.found;
    return { text: reply, note: `${key ? `key: ${key}` : "no key"} · ${SOURCES[source] ?? source}` };
  }

  function field([key, entry]) {
    // A key that was never trained keeps its example questions.
    const oninput = ({ target: { value } }) => (talk.profile[key] = entry?.value === undefined ? value : { ...entry, value });
    return h(key === talk.found?.key ? "label.used" : "label", {}, h("span", {}, key), h("input", { value: valueOf(entry), lang: "zh", oninput }));
  }

  function draw() {
    const name = h("input", { "aria-label": "New key", placeholder: "A new key, such as 职业", required: true });
    const onsubmit = (event) => {
      event.preventDefault();
      talk.profile[name.value.trim()] ??= "";
      draw();
      side.querySelector("label:last-of-type input").focus();
    };
    fill(side, h("h2", {}, "Profile"), h("div.card.profile", {}, Object.entries(talk.profile).map(field),
      h("form.row", { onsubmit }, name, h("button", {}, "Add"))),
      notice("Edits hold in this tab. The workspace's own profile is `config/profile.yaml`.", "note"));
  }

  return { answer, draw, example: "你是哪里人？", opening: "Ask the bot about itself in Chinese, or just chat." };
}
