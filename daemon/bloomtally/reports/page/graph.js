// A few rules as a graph: arrows run from a rule's antecedents to its dot, and on to its consequents.

const LABEL_WIDTH = 130;
const LINE_HEIGHT = 14;
const LEAST_HEIGHT = 360;

function shape(tag, attributes, ...children) {
  const made = document.createElementNS(byId("graph").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: "12px system-ui, sans-serif" });
const widthOf = (text) => ruler.measureText(text.trim()).width;

// A name is wrapped and never cut, since names often differ only at their ends.
function linesOf(name) {
  const pieces = name.split(/(?<=\s)/).flatMap((word) => (widthOf(word) > LABEL_WIDTH ? [...word] : [word]));
  const lines = [""];
  for (const piece of pieces) {
    if (widthOf(lines.at(-1) + piece) > LABEL_WIDTH) lines.push("");
    lines[lines.length - 1] += piece;
  }
  return lines;
}

function graphOf(rules) {
  const items = new Map();
  const nodeOf = (item) => {
    if (!items.has(item)) {
      const lines = linesOf(data.names[item]);
      const across = Math.max(...lines.map(widthOf)) / 2 + 7;
      items.set(item, { item, lines, across, down: (lines.length * LINE_HEIGHT) / 2 + 3 });
    }
    return items.get(item);
  };
  const most = Math.max(...rules.map((rule) => supports[rule]));
  const links = [];
  const dots = rules.map((rule) => {
    const radius = 3 + 5 * Math.sqrt(supports[rule] / most);
    const dot = { rules: [rule], radius, across: radius, down: radius };
    links.push(...data.antecedents[rule].map((item) => [nodeOf(item), dot]));
    links.push(...data.consequents[rule].map((item) => [dot, nodeOf(item)]));
    return dot;
  });
  return { items: [...items.values()], dots, links };
}

// An arrow that stops at the edge of its target's box.
function arrow([from, to]) {
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const short = Math.min(1, (to.across + 1) / Math.abs(dx), (to.down + 1) / Math.abs(dy));
  const ends = { x1: from.x, y1: from.y, x2: to.x - dx * short, y2: to.y - dy * short };
  return shape("line", { ...ends, "marker-end": "url(#head)" });
}

function label({ item, lines, x, y, across, down }, onItem) {
  const box = shape("rect", { x: x - across, y: y - down, width: 2 * across, height: 2 * down, rx: 5 });
  const texts = lines.map((line, row) => shape("text", { x, y: y + (row - (lines.length - 1) / 2) * LINE_HEIGHT }, line));
  const group = shape("g", { class: "item", role: "button", tabindex: 0 }, box, ...texts);
  group.onclick = (event) => {
    event.stopPropagation();
    onItem(item);
  };
  group.onkeydown = (event) => event.key === "Enter" && onItem(item);
  return group;
}

function drawGraph(rules, onItem) {
  const svg = byId("graph");
  const width = svg.clientWidth;
  const { items, dots, links } = graphOf(rules);
  const nodes = [...items, ...dots];
  const area = nodes.reduce((sum, { across, down }) => sum + (2 * across + GAP) * (2 * down + GAP), 0);
  layOut(nodes, links, width, Math.max(LEAST_HEIGHT, (3 * area) / width));
  const height = Math.max(LEAST_HEIGHT, ...nodes.map(({ y, down }) => y + down + 1));
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`); // So that it shrinks to fit a printed page.
  svg.style.height = `${height}px`;

  const head = { id: "head", markerWidth: 7, markerHeight: 6, refX: 7, refY: 3, orient: "auto" };
  svg.replaceChildren(
    shape("marker", head, shape("path", { d: "M0 0 7 3 0 6z" })),
    ...links.map(arrow),
    ...dots.map(({ rules: [rule], x, y, radius }) => shape("circle", { cx: x, cy: y, r: radius, fill: SHADES[shadeOf(rule)] })),
    ...items.map((node) => label(node, onItem)),
  );
  answerPointer(svg, dots);
}
