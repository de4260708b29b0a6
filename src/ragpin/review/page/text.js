// Showing text. It only ever enters the page as text nodes.

// Makes an element: h("span.chip.bad", "text"). The tag is div by default, and a child that is false,
// null or empty is left out.
function h(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  element.append(...children.flat(Infinity).filter(child => child || child === 0));
  return element;
}

function button(text, run, key) {
  const element = h("button", text, key && h("kbd", key));
  element.addEventListener("mousedown", event => event.preventDefault()); // keeps the selection
  element.addEventListener("click", () => { element.blur(); attempt(run); });
  return element;
}

function field(name, text, value = "", style = "") {
  const input = Object.assign(h("input"), { id: name, value, dir: "auto", autocomplete: "off" });
  input.addEventListener("input", () => { input.edited = true; });
  return h("label" + style, text, input);
}

const valueOf = id => document.getElementById(id).value;
const empty = (title, hint) => h(".card.empty", h("h2", title), hint);

function textOf(passage) {
  const element = h("", passage.blocks.map(block => h(".text", block.map(([start, text, marked]) => {
    const piece = h(marked ? "mark" : "span", text);
    piece.dataset.start = start;
    return piece;
  }))));
  element.dataset.doc = passage.doc_id;
  return element;
}

// Returns the card of a passage, which can be opened in place into its whole document.
function passageCard(passage, ...notes) {
  const open = async () => {
    const asked = new URLSearchParams({ id: passage.doc_id, start: passage.start, end: passage.end });
    card.lastChild.replaceWith(textOf(await api(`document?${asked}`)));
    card.classList.add("whole");
    card.querySelector("mark")?.scrollIntoView();
  };
  const head = h(".head.soft", notes, h("b", passage.doc_id), button("Whole document", open, "o"));
  const card = Object.assign(h(".card.passage", head, textOf(passage)), { open });
  card.addEventListener("mousedown", () => highlightCard(card));
  return card;
}
