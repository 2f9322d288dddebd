// What all views share. Text reaches the page only as text nodes, never as markup.

/** An element: h("a.chip", {href}, "text", child). Attributes named on… are listeners; empty children are skipped. */
export function h(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), reporting(value));
    else if (value != null && value !== false) element.setAttribute(key, value === true ? "" : value);
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

export function showProblem(message) {
  document.getElementById("problem").textContent = message;
}

/** The same action, with any failure shown to the user. */
export function reporting(action) {
  return async (...values) => {
    try {
      return await action(...values);
    } catch (error) {
      showProblem(error.message);
    }
  };
}

export async function call(path, body, method = body ? "POST" : "GET") {
  const token = sessionStorage.getItem("token");
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await fetch(path, { method, headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error("The server does not answer. Is `dialoom serve` still running?");
  });
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}

export const get = (path, query) => call(`page/${path}?${new URLSearchParams(query)}`);
export const link = (place, query) => `#${place}?${new URLSearchParams(query)}`;
export const count = (number, one, many = `${one}s`) => `${number.toLocaleString("en")} ${number === 1 ? one : many}`;
export const entityLink = ({ iri, label }) => h("a", { href: link("browse/entities", { iri }), title: iri }, label);

/** A message of the server's, with its `commands` set as code. */
export function notice(text, kind = "notice") {
  return h(`p.${kind}`, {}, text.split("`").map((part, at) => (at % 2 ? h("code", {}, part) : part)));
}

/** Runs actions one after another, so that quick keystrokes each act on the card that the last one left. */
export function inTurn() {
  let last = Promise.resolve();
  return (action) => (last = last.then(() => showProblem("")).then(reporting(action)));
}

/** A search box. `search` gets the text and a function that says whether it is still the latest. */
export function searchBox(label, value, search) {
  let timer, latest = 0;
  const run = reporting(() => {
    const mine = ++latest;
    timer = clearTimeout(timer);
    return search(box.value, () => mine === latest);
  });
  const box = h("input", {
    type: "search", value, placeholder: label, "aria-label": label, maxlength: 200,
    oninput: () => {
      clearTimeout(timer);
      timer = setTimeout(run, 200);
    },
    // At once, or the next key would act on what the search is about to replace.
    onkeydown: ({ key }) => timer && key === "Enter" && run(),
  });
  return box;
}

/** A button that a key also presses. main.js looks for `aria-keyshortcuts`. */
export function keyButton(key, label, onclick, kind = "plain") {
  return h(`button.${kind}`, { type: "button", "aria-keyshortcuts": key, onclick }, h("kbd", { "aria-hidden": "true" }, key), label);
}

/** A text with its mentions marked. Offsets count code points, and an `@id` is shown as its title. */
export function markedText({ text, mentions = [], focus }) {
  const characters = [...text], parts = [];
  let done = 0;
  for (const mention of mentions.filter(({ start, end }) => start < end)) {
    const written = characters.slice(mention.start, mention.end).join("");
    const kind = focus === undefined ? "linked" : mention.row === focus ? "focus" : "other";
    const title = `${mention.kind}: ${mention.iri ?? "not in the graph"}`;
    const mark = h(`mark.${kind}`, { title }, (mention.marked && mention.label) || written);
    parts.push(characters.slice(done, mention.start).join(""), mark);
    done = mention.end;
  }
  return [parts, characters.slice(done).join("")];
}

/** A triple's post, and its response with each token's cosine. */
export function tripleText({ post, tokens }) {
  const shown = tokens.map(({ text, cosine, chosen }) => {
    const token = h(chosen ? "span.token.chosen" : "span.token", {}, text, h("small", {}, cosine.toFixed(2)));
    token.style.setProperty("--cosine", Math.max(0, cosine));
    return token;
  });
  return [h("p.bubble", { lang: "zh" }, post), h("p.tokens", { lang: "zh" }, shown)];
}
