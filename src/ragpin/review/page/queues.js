// Each queue has a function that returns the `content` for an item, and its `actions` as
// [key, name, function]; an action without a name has no button. It may also return `shown`, which
// runs once the content is on the page, and `takeBack`, which undoes a step that is not saved yet
// and tells whether there was one.

const GRADES = ["1", "2", "3"];

const question = (item, ...notes) => h(".card", h(".head.soft", item.id, notes), h("h1", h("bdi", item.query)));
const tags = () => valueOf("tags").split(",").map(tag => tag.trim()).filter(Boolean);

function label(item) {
  const hits = h("", empty("Type a question", "Then select the text that answers it, and press Enter."));
  const keptView = h("");
  const grade = Object.assign(h("select", GRADES.map(value => h("option", value))), { id: "grade" });
  const asked = field("query", item ? "Question, from production" : "Question", item?.query, ".wide");
  const input = asked.lastChild;
  // A passage belongs to the question that it was kept for, and returns with that question.
  const keptByQuestion = new Map();
  const kept = () => keptByQuestion.get(input.value.trim()) ?? [];
  const showKept = () => keptView.replaceChildren(...kept().map(selection => h("blockquote.relevant", selection.text)));

  async function search() {
    if (!input.value.trim()) return;
    say("Searching…");
    const found = await api(`search?${new URLSearchParams({ query: input.value })}`);
    const cards = found.hits.map(hit => passageCard(hit.passage, hit.found_by.map(retriever => h("span.chip", retriever))));
    if (!cards.length) cards.push(empty("Nothing matches", "Open a document by its name, or mark the question unanswerable."));
    hits.replaceChildren(...cards, documentField(hits));
    focusCard(0);
    if (found.problem) say(found.problem, "warning");
    else say(document.activeElement === input ? "Select the text that answers it. For the other keys, press Escape first." : "");
  }
  function keep() {
    keptByQuestion.set(input.value.trim(), [...kept(), ...selected()]);
    showKept();
    unselect();
  }
  function takeBack() {
    const last = kept().pop();
    showKept();
    return Boolean(last);
  }
  const save = action => decide({
    action, query: input.value, selections: [...kept(), ...selected()], grade: +grade.value, tags: tags(), reference_answer: valueOf("reference"),
  });
  input.onEnter = search;
  input.addEventListener("input", () => { unselect(); showKept(); });
  return {
    content: [h(".card", h(".fields", asked, field("reference", "Reference answer"), field("tags", "Tags, with commas"), h("label.narrow", "Grade", grade)), keptView), hits],
    actions: [
      ["Enter", "Save selection", () => save("save")], ["e", "Keep and select more", keep],
      ["u", "Unanswerable", () => save("unanswerable")], ["/", "Question", () => input.select()],
      ...GRADES.map(value => [value, "", () => { grade.value = value; }]),
    ],
    takeBack,
    shown: () => item ? search() : input.focus(),
  };
}

// Returns a field that opens the named document at the top of a list of passages.
function documentField(list, name = "") {
  const element = field("document", "Open another document by its name", name);
  element.lastChild.onEnter = async () => {
    list.prepend(passageCard(await api(`document?${new URLSearchParams({ id: valueOf("document") })}`)));
    list.firstChild.classList.add("whole");
    focusCard(0);
  };
  return element;
}

function migration(item) {
  const [before, sentence, after] = item.old;
  const old = h(".card", h(".head.soft", h("span.chip", "before"), h("b", item.doc_id), item.grade === 0 && h("span.chip.bad", "judged not relevant")),
    h(".text", h("span.soft", before && `…${before} `), sentence || "The whole document", h("span.soft", after && ` ${after}…`)),
    item.quote && h("blockquote", h("mark", item.quote)));
  const options = h("", item.options.map((option, candidate) => {
    const card = passageCard(option.passage, h("span.chip", `candidate ${candidate + 1}`), option.alerts.map(alert => h("span.chip.bad", alert)));
    const diff = option.diff.map(([kind, text]) => h({ removed: "del", added: "ins" }[kind] || "span", text));
    if (diff.length) card.firstChild.after(h("blockquote", diff));
    return Object.assign(card, { candidate });
  }));
  options.append(documentField(options, item.doc_id));
  const accept = candidate => decide({ action: "accept", candidate });
  const useSelection = () => selected().length ? decide({ action: "accept", selections: selected() }) : say("Select the right text first.", "warning");
  function acceptWhatIsMarked() {
    const { candidate } = options.querySelector(".current");
    return selected().length || candidate === undefined ? useSelection() : accept(candidate);
  }
  const meaning = item.grade === 0 && h("p.warning", "This label says that the text does not answer the question. What you accept is stored as not relevant.");
  return {
    content: [question(item, h("span.chip.bad", item.outcome), item.reason), meaning, h(".columns", h("", old), options)],
    actions: [
      ...item.options.length ? [["a", item.grade === 0 ? "Accept as not relevant" : "Accept", acceptWhatIsMarked]] : [],
      ...item.options.map((_, index) => [`${index + 1}`, index ? `Candidate ${index + 1}` : "", () => accept(index)]),
      ["Enter", "Use selection", useSelection],
      ["d", "Drop", () => decide({ action: "reject" })],
    ],
  };
}

function disputed(item) {
  const judge = action => decide({ action, selections: selected() });
  return {
    content: [
      question(item, h("span.chip.bad", `lost ${item.loss} over the gated measures`), "Does the hit answer it? Select the part that does, or judge it whole."),
      h(".columns", h("", passageCard(item.passage, h("span.chip", `unjudged, rank ${item.rank}`))), h("", item.expected.map(passage => passageCard(passage, h("span.chip", "the evidence"))))),
    ],
    actions: [
      ["a", "Relevant too", () => judge("accept")], ["r", "Replaces the evidence", () => judge("replace")],
      ["d", "Not relevant", () => judge("reject")],
    ],
  };
}

function generated(item) {
  const accept = () => decide({ action: "accept", query: valueOf("query"), reference_answer: valueOf("reference"), tags: tags(), selections: selected() });
  const asked = field("query", "Generated question", item.query, ".wide");
  asked.lastChild.onEnter = accept;
  return {
    content: [h(".card", h(".fields", asked, field("reference", "Reference answer", item.reference_answer), field("tags", "Tags, with commas"))),
      item.passages.map(passage => passageCard(passage, h("span.chip", "its evidence; select other text to change it")))],
    actions: [["a", "Accept", accept], ["e", "Edit", () => asked.lastChild.focus()], ["d", "Reject", () => decide({ action: "reject" })]],
  };
}

function calibration(item) {
  const prompt = h("h2.warning");
  const ratings = [];
  const ask = () => { prompt.textContent = `${ratings.length + 1}. ${item.questions[ratings.length][1]}`; };
  const rate = unlessPaused(score => {
    const rating = [item.questions[ratings.length][0], score];
    if (ratings.length + 1 === item.questions.length) return decide({ action: "save", ratings: Object.fromEntries([...ratings, rating]) });
    ratings.push(rating);
    ask();
    pause();
  });
  function takeBack() {
    const taken = ratings.pop();
    ask();
    return Boolean(taken);
  }
  ask();
  return {
    content: [question(item), h(".columns",
      h("", h(".card", prompt, h(".text", item.answer))),
      h("", item.contexts.length ? item.contexts.map((text, index) => h(".card", h(".head.soft", `Context ${index + 1}`), h(".text", text))) : empty("No context", "The retriever found nothing.")))],
    actions: [["1", "Yes", () => rate(1)], ["2", "In part", () => rate(0.5)], ["3", "No", () => rate(0)]],
    takeBack,
  };
}

// After its function, a queue has the title and the hint that show when nothing waits.
const QUEUES = {
  label: [label],
  migration: [migration, "No label needs a decision", "Labels come here when the text that they quote is edited or deleted."],
  disputed: [disputed, "No disputed hits", "When a query falls against the base branch, the unjudged hits that displaced its evidence come here. After relabelling, run dvc repro and ragpin gate."],
  generated: [generated, "No generated questions wait", "Set synth.kind in params.yaml, and run dvc repro."],
  calibration: [calibration, "No answers to score", "Run dvc repro for answers. With scores: ragpin calibrate evals/calibration.jsonl"],
};
