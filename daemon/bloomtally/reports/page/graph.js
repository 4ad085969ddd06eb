// A few rules as a graph: arrows run from a rule's antecedents to its dot, and on to its consequents.

const LONGEST_LABEL = 24;
const STEPS = 400;

function shape(tag, attributes, ...children) {
  const made = document.createElementNS(byId("graph").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

// Each node is a box with half-sizes `across` and `down`.
function graphOf(rules) {
  const pen = document.createElement("canvas").getContext("2d");
  pen.font = "12px system-ui, sans-serif";
  const items = new Map();
  const nodeOf = (item) => {
    const letters = [...data.names[item]];
    const label = letters.length > LONGEST_LABEL ? `${letters.slice(0, LONGEST_LABEL - 1).join("")}…` : data.names[item];
    if (!items.has(item)) items.set(item, { item, label, across: pen.measureText(label).width / 2 + 7, down: 10 });
    return items.get(item);
  };
  const most = Math.max(...rules.map((rule) => measures.support[rule]));
  const links = [];
  const dots = rules.map((rule) => {
    const radius = 3 + 5 * Math.sqrt(measures.support[rule] / most);
    const dot = { rule, across: radius, down: radius };
    links.push(...data.antecedents[rule].map((item) => [nodeOf(item), dot]));
    links.push(...data.consequents[rule].map((item) => [dot, nodeOf(item)]));
    return dot;
  });
  return { items: [...items.values()], dots, links };
}

// Springs along links and a push between all nodes, from a fixed spiral: the same picture every time.
function layOut(nodes, links, width, height) {
  const ideal = 0.62 * Math.min(130, Math.sqrt((width * height) / nodes.length));
  nodes.forEach((node, place) => {
    const radius = 0.45 * Math.sqrt((place + 0.5) / nodes.length);
    [node.x, node.y] = [width * radius * Math.cos(2.4 * place), height * radius * Math.sin(2.4 * place)];
  });
  const pairs = nodes.flatMap((a, place) => nodes.slice(place + 1).map((b) => [a, b]));
  // An item's links share its pull, or the items that many rules name would end in one knot.
  const degrees = new Map();
  for (const node of links.flat()) degrees.set(node, (degrees.get(node) ?? 0) + 1);
  const slack = ([a, b]) => Math.sqrt(degrees.get(a) * degrees.get(b));
  const pull = ([a, b], strength) => {
    const [dx, dy] = [b.x - a.x, b.y - a.y];
    const share = strength(Math.hypot(dx, dy) + 0.01);
    [a.dx, a.dy, b.dx, b.dy] = [a.dx + dx * share, a.dy + dy * share, b.dx - dx * share, b.dy - dy * share];
  };
  for (let step = 0; step < STEPS; step++) {
    for (const node of nodes) [node.dx, node.dy] = [-node.x * 0.7, -node.y * 0.7 * (width / height) ** 1.5];
    for (const pair of pairs) pull(pair, (distance) => -((ideal / distance) ** 2));
    for (const link of links) pull(link, (distance) => (2 * distance) / ideal / slack(link));
    for (const node of nodes) {
      const share = Math.min(1, (30 * (1 - step / STEPS)) / (Math.hypot(node.dx, node.dy) + 0.01));
      [node.x, node.y] = [node.x + node.dx * share, node.y + node.dy * share];
    }
  }
  stretch(nodes, "x", "across", width);
  stretch(nodes, "y", "down", height);
  for (let step = 0; step < 60; step++) {
    pairs.forEach(separate);
    for (const node of nodes) {
      node.x = Math.min(Math.max(node.x, node.across + 1), width - node.across - 1);
      node.y = Math.min(Math.max(node.y, node.down + 1), height - node.down - 1);
    }
  }
}

function stretch(nodes, axis, half, size) {
  const [low, high] = extent(nodes.map((node) => node[axis]));
  const room = size - 2 * Math.max(...nodes.map((node) => node[half])) - 8;
  const scale = Math.min(2.5, room / (high - low + 1));
  for (const node of nodes) node[axis] = size / 2 + (node[axis] - (low + high) / 2) * scale;
}

function separate([a, b]) {
  const [dx, dy] = [b.x - a.x, b.y - a.y];
  const [overlapX, overlapY] = [a.across + b.across + 8 - Math.abs(dx), a.down + b.down + 8 - Math.abs(dy)];
  if (overlapX <= 0 || overlapY <= 0) return;
  const [axis, shift] = overlapX < overlapY ? ["x", dx < 0 ? -overlapX : overlapX] : ["y", dy < 0 ? -overlapY : overlapY];
  a[axis] -= shift / 2;
  b[axis] += shift / 2;
}

// An arrow that stops at the edge of its target's box.
function arrow([from, to]) {
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const short = Math.min(1, (to.across + 1) / Math.abs(dx), (to.down + 1) / Math.abs(dy));
  const ends = { x1: from.x, y1: from.y, x2: to.x - dx * short, y2: to.y - dy * short };
  return shape("line", { ...ends, "marker-end": "url(#head)" });
}

function drawGraph(rules, onItem) {
  const svg = byId("graph");
  const { items, dots, links } = graphOf(rules);
  layOut([...items, ...dots], links, svg.clientWidth, svg.clientHeight);
  const head = { id: "head", markerWidth: 7, markerHeight: 6, refX: 7, refY: 3, orient: "auto" };
  const circles = dots.map(({ rule, x, y, across }) => {
    const circle = shape("circle", { cx: x, cy: y, r: across, fill: SHADES[shadeOf(rule)] });
    return Object.assign(circle, { onpointermove: (event) => showTip(event, rule), onpointerleave: showTip });
  });
  const labels = items.map(({ item, label, x, y, across, down }) => {
    const box = shape("rect", { x: x - across, y: y - down, width: 2 * across, height: 2 * down, rx: 5 });
    const group = shape("g", { class: "item" }, shape("title", {}, data.names[item]), box, shape("text", { x, y }, label));
    return Object.assign(group, { onclick: () => onItem(data.names[item]) });
  });
  svg.replaceChildren(shape("marker", head, shape("path", { d: "M0 0 7 3 0 6z" })), ...links.map(arrow), ...circles, ...labels);
}
