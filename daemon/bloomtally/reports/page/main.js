// One view at a time, and everything drawn from it.

const PAGE_ROWS = 20;
const PRINTED_ROWS = 500;
let view;
let shown; // What `filtered` made of the view.
let isTyping = false;

const lastPage = () => Math.max(1, Math.ceil(shown.matching.length / PAGE_ROWS));
const pageNumber = () => Math.min(Math.max(1, parseInt(view.page) || 1), lastPage());

function restore() {
  view = viewInAddress();
  isTyping = false;
  for (const box of BOXES) byId(box).value = view[box];
  byId("side").selectedIndex = Math.max(0, byId("side").selectedIndex);
  draw();
}

// Each choice is a step for Back, and so is a whole run of typing.
function go(changes, byTyping = false) {
  view = { ...view, page: "", ...changes };
  for (const box of BOXES) if (byId(box).value !== view[box]) byId(box).value = view[box];
  draw();
  if (addressOf(view) !== (location.hash || "#")) {
    history[byTyping && isTyping ? "replaceState" : "pushState"](null, "", addressOf(view));
  }
  isTyping = byTyping;
}

function draw() {
  shown = filtered(sortedRules(view.sort), view);
  const { plotted, matching, words, problems } = shown;
  byId("matching").value = `${whole(matching.length)} of ${counted(allRules.length, "rule")}`;
  byId("reading").textContent = words.length ? `have ${new Intl.ListFormat("en").format(words)}.` : "";
  byId("problems").textContent = problems.map(({ problem }) => problem).join(" ");
  for (const box of BOXES) byId(box).ariaInvalid = problems.some((problem) => problem.box === box);
  byId("shared").textContent = "";
  byId("previous").disabled = pageNumber() === 1;
  byId("next").disabled = pageNumber() === lastPage();
  byId("download").disabled = byId("copy").disabled = !matching.length;

  const page = drawRows((pageNumber() - 1) * PAGE_ROWS, PAGE_ROWS);
  byId("charts").hidden = !plotted.length;
  if (!plotted.length) return;
  drawPlot(plotted, view.dot ? matching : [], (rules) => go({ dot: rules.length ? dotOf(rules) : "" }));
  drawGraph(page, (item) => go({ search: quotedNames[item], side: "", dot: "" }));
}

function drawRows(first, most) {
  const rules = shown.matching.slice(first, first + most);
  const nothing = allRules.length ? "No rule matches." : "There are no rules: try a lower support or confidence.";
  const place = `Rules ${whole(first + 1)} to ${whole(first + rules.length)} of ${whole(shown.matching.length)}`;
  byId("place").textContent = rules.length ? place : nothing;
  byId("rules").hidden = !rules.length;
  drawTable(rules, view.sort);
  return rules;
}

function turn(pages) {
  go({ page: String(pageNumber() + pages) });
  byId("listing").scrollIntoView();
}

drawHeading();
buildHeadings((sort) => go({ sort }));
for (const part of document.querySelectorAll(".of-rules")) part.hidden = !allRules.length;

byId("filters").oninput = ({ target }) => go({ [target.id]: target.value, dot: "" }, target.id !== "side");
byId("filters").onsubmit = (event) => event.preventDefault();
byId("clear").onclick = () => go({ ...BLANK_VIEW, sort: view.sort });
byId("previous").onclick = () => turn(-1);
byId("next").onclick = () => turn(1);
byId("download").onclick = () => download(shown.matching);
byId("copy").onclick = () => copy(textOf(shown.matching), counted(shown.matching.length, "rule"));
byId("link").onclick = () => copy(location.href, "the link");

// A phone also resizes whenever its address bar slides away, which changes nothing here.
let drawnWidth = innerWidth;
addEventListener("resize", () => {
  if (innerWidth !== drawnWidth) draw();
  drawnWidth = innerWidth;
});
matchMedia("(prefers-color-scheme: dark)").onchange = draw;
addEventListener("beforeprint", () => drawRows(0, PRINTED_ROWS));
addEventListener("afterprint", draw);
addEventListener("pointerdown", hideTip);
addEventListener("wheel", hideTip);
addEventListener("popstate", restore);
restore();
