// Reading what is selected. The browser drops its selection when a field takes the focus, so the
// page keeps a copy, and paints it: what is saved is always what is seen to be selected.

let chosen = null;

function choose(range) {
  chosen = range;
  if (range) CSS.highlights?.set("chosen", new Highlight(range));
  else CSS.highlights?.clear();
}

function unselect() {
  choose(null);
  if (!document.activeElement.matches("input")) getSelection().removeAllRanges();
}

const piecesIn = range => [...document.querySelectorAll("[data-start]")].filter(piece => range.intersectsNode(piece));

function rememberSelection() {
  const selection = getSelection();
  if (selection.isCollapsed || !piecesIn(selection.getRangeAt(0)).length) return;
  choose(selection.getRangeAt(0).cloneRange());
}

document.addEventListener("selectionchange", rememberSelection);
document.addEventListener("mousedown", event => {
  if (!event.target.closest("label, button")) choose(null);
});

// The browser counts UTF-16 units, and the corpus code points.
const codePoints = text => [...text].length;

// Returns the selection as the server takes it, in a list that is empty if nothing is selected.
function selected() {
  rememberSelection();
  const range = chosen;
  if (!range || range.collapsed) return [];
  const parts = piecesIn(range).map(piece => {
    const node = piece.firstChild;
    const edge = (container, offset, otherwise) => {
      if (container === piece) return offset ? node.length : 0; // the offset counts nodes here
      return container === node ? offset : otherwise;
    };
    const from = edge(range.startContainer, range.startOffset, 0);
    const text = node.data.slice(from, edge(range.endContainer, range.endOffset, node.length));
    return { within: piece.closest("[data-doc]"), text, start: +piece.dataset.start + codePoints(node.data.slice(0, from)) };
  }).filter(part => part.text);
  if (!parts.length) return [];
  const [{ within, start }] = parts;
  if (parts.some(part => part.within !== within)) throw new Error("Select text within one passage.");
  const text = parts.map(part => part.text).join("");
  return [{ doc_id: within.dataset.doc, start, end: start + codePoints(text), text }];
}
