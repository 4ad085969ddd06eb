// The filters, and what they keep in step.

const PAGE_ROWS = 20;
const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().trim();
const plainNames = data.names.map(plain);
let [ordered, matching, first] = [allRules, allRules, 0];

// For each term, which items it matches. A term in quotes is a whole name.
function searchedItems() {
  const terms = byId("search").value.match(/\s*".*?"(?=\s*(,|$))|[^,]+/g) ?? [];
  return terms.map(plain).filter(Boolean).map((term) => {
    const exact = term.match(/^"(.*)"$/s)?.[1];
    return plainNames.map((name) => (exact ? name === exact : name.includes(term)));
  });
}

function filter() {
  const terms = searchedItems();
  const side = byId("side").value;
  const sides = side === "either" ? [data.antecedents, data.consequents] : [data[side]];
  const [confidence, lift] = [byId("confidence").value / 100 - 1e-12, Number(byId("lift").value)];
  matching = ordered.filter(
    (rule) =>
      measures.confidence[rule] >= confidence &&
      measures.lift[rule] >= lift &&
      terms.every((matches) => sides.some((sets) => sets[rule].some((item) => matches[item]))),
  );
  byId("matching").value = `${whole(matching.length)} of ${whole(allRules.length)} rules`;
  drawPlot(matching);
  turnTo(0);
}

function turnTo(row) {
  first = row;
  const page = matching.slice(first, first + PAGE_ROWS);
  const nothing = allRules.length ? "No rule matches." : "There are no rules: try a lower support or confidence.";
  byId("place").textContent = page.length ? `Rules ${whole(first + 1)} to ${whole(first + page.length)}` : nothing;
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + PAGE_ROWS >= matching.length;
  drawTable(page);
  drawGraph(page, (name) => {
    byId("search").value = `"${name}"`;
    filter();
  });
}

function redraw() {
  drawPlot(matching);
  turnTo(first);
}

const TOTALS = { baskets: "Baskets", minCount: "Least count", itemsets: "Frequent itemsets", rules: "Rules" };
for (const [key, title] of Object.entries(TOTALS)) {
  byId("totals").append(element("div", {}, element("dt", {}, title), element("dd", {}, whole(data.totals[key]))));
}
byId("notes").append(...data.notes.map((note) => element("li", {}, note)));
buildHeadings((rules) => {
  ordered = rules;
  filter();
});
Object.assign(byId("filters"), {
  oninput: filter,
  onreset: () => setTimeout(filter), // The fields are cleared after this event.
  onsubmit: (event) => event.preventDefault(),
});
byId("previous").onclick = () => turnTo(first - PAGE_ROWS);
byId("next").onclick = () => turnTo(first + PAGE_ROWS);
addEventListener("resize", redraw);
matchMedia("(prefers-color-scheme: dark)").onchange = redraw;
filter();
