// Where the graph's nodes go. Each node is a box with half-sizes `across` and `down`.

const STEPS = 400;
const GAP = 6;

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
  settle(nodes, width);
}

function stretch(nodes, axis, half, size) {
  const [low, high] = extent(nodes.map((node) => node[axis]));
  const room = size - 2 * Math.max(...nodes.map((node) => node[half])) - 8;
  const scale = Math.min(2.5, room / (high - low + 1));
  for (const node of nodes) node[axis] = size / 2 + (node[axis] - (low + high) / 2) * scale;
}

// Move each node in turn to the nearest free place. There is always one, since the picture may grow downwards.
function settle(nodes, width) {
  const placed = [];
  for (const node of nodes) {
    const isFree = (x, y) =>
      y > node.down &&
      placed.every(
        (other) =>
          Math.abs(x - other.x) >= node.across + other.across + GAP ||
          Math.abs(y - other.y) >= node.down + other.down + GAP,
      );
    const wanted = { ...node };
    for (let step = 0; step === 0 || !isFree(node.x, node.y); step++) {
      const distance = 4 * Math.sqrt(step);
      const x = wanted.x + distance * Math.cos(2.4 * step);
      node.x = Math.min(Math.max(x, node.across + 1), width - node.across - 1);
      node.y = wanted.y + distance * Math.sin(2.4 * step);
    }
    placed.push(node);
  }
}
