// Support against confidence, on a canvas. The axes cover every rule, so that filtering moves no dot.

const MARGIN = { left: 46, right: 14, top: 30, bottom: 38 };
const CELL = 5; // Rules within one square of this many pixels share a dot.
const tick = formatter({ style: "percent", maximumSignificantDigits: 3 });

// Round values within a range: 1, 2 and 5 times powers of ten, or even steps where the range is narrow.
function ticksWithin(low, high) {
  const round = [];
  for (let power = -9; power <= 0; power++) round.push(...[1, 2, 5].map((digit) => digit * 10 ** power));
  const inside = round.filter((value) => low <= value && value <= high);
  if (inside.length > 8) return inside.filter((_, place) => place % 3 === 0);
  return inside.length >= 3 ? inside : evenTicks(low, high);
}

function evenTicks(low, high) {
  const power = 10 ** Math.floor(Math.log10((high - low) / 6));
  const step = [1, 2, 5, 10].map((digit) => digit * power).find((size) => (high - low) / size <= 6);
  const ticks = [];
  for (let count = Math.ceil(low / step); count * step <= Math.min(high, 1); count++) ticks.push(count * step);
  return ticks;
}

// `chosen` are the rules to ring.
function drawPlot(rules, chosen, onDot) {
  const canvas = byId("plot");
  const { clientWidth: width, clientHeight: height } = canvas;
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);

  const [left, right] = extent(supports).map((end, place) => end * (place ? 1.08 : 1 / 1.08));
  const [bottom, top] = extent(confidences).map((end, place) => Math.max(0, end + (place ? 0.02 : -0.02)));
  const floor = height - MARGIN.bottom;
  const x = (value) => MARGIN.left + (Math.log(value / left) / Math.log(right / left)) * (width - MARGIN.left - MARGIN.right);
  const y = (value) => floor - ((value - bottom) / (top - bottom)) * (floor - MARGIN.top);

  const style = getComputedStyle(canvas);
  const write = (text, align, ...place) => {
    Object.assign(pen, { font: "12px system-ui, sans-serif", textAlign: align, textBaseline: "middle" });
    pen.fillStyle = style.getPropertyValue("--faint");
    pen.fillText(text, ...place);
  };
  const box = (colour, ...bounds) => {
    pen.fillStyle = colour;
    pen.fillRect(...bounds);
  };
  for (const value of ticksWithin(left, right)) {
    box(style.getPropertyValue("--line"), Math.round(x(value)), MARGIN.top, 1, floor - MARGIN.top);
    write(tick(value), "center", x(value), floor + 12);
  }
  for (const value of evenTicks(bottom, top)) {
    box(style.getPropertyValue("--line"), MARGIN.left, Math.round(y(value)), width - MARGIN.left - MARGIN.right, 1);
    write(tick(value), "right", MARGIN.left - 6, y(value));
  }
  write(isRounded ? "Least confidence" : "Confidence", "left", 0, 12);
  write("Support, on a log scale", "center", (width + MARGIN.left) / 2, height - 7);
  const scale = width - 40 - 3 * SHADES.length;
  SHADES.forEach((shade, step) => box(shade, scale + 3 * step, 7, 3, 9));
  write(`Lift ${decimal(liftRange[0])}`, "right", scale - 6, 12);
  write(decimal(liftRange[1]), "left", scale + 3 * SHADES.length + 4, 12, 36);

  const dots = dotsOf(rules, (rule) => x(supports[rule]), (rule) => y(confidences[rule]));
  paintDots(pen, dots, new Set(chosen), style.getPropertyValue("--ink"));
  answerPointer(canvas, dots, onDot);
}

// A dot stands where its rule with most lift does, and grows with the number of its rules.
function dotsOf(rules, x, y) {
  const cells = new Map();
  for (const rule of rules) {
    const cell = Math.floor(y(rule) / CELL) * 10_000 + Math.floor(x(rule) / CELL);
    if (!cells.has(cell)) cells.set(cell, []);
    cells.get(cell).push(rule);
  }
  const least = cells.size > 1500 ? 1.6 : cells.size > 300 ? 2.6 : 4;
  return [...cells.values()].map((together) => {
    const [best] = together.sort((a, b) => lifts[b] - lifts[a]);
    const radius = least * Math.min(3.5, 1 + Math.log10(together.length));
    return { rules: together, x: x(best), y: y(best), radius };
  });
}

// Small dots go on top, so that none is hidden. One with room for it shows its number of rules.
function paintDots(pen, dots, chosen, ink) {
  const circle = ({ x, y }, radius) => {
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
  };
  Object.assign(pen, { font: "600 10px system-ui, sans-serif", textAlign: "center", strokeStyle: ink, lineWidth: 2 });
  for (const dot of dots.toSorted((a, b) => b.radius - a.radius)) {
    Object.assign(pen, { fillStyle: SHADES[shadeOf(dot.rules[0])], globalAlpha: 0.8 });
    circle(dot, dot.radius);
    pen.fill();
    Object.assign(pen, { fillStyle: ink, globalAlpha: 1 });
    if (dot.radius >= 8) pen.fillText(dot.rules.length, dot.x, dot.y + 0.5);
  }
  for (const dot of dots.filter(({ rules }) => rules.some((rule) => chosen.has(rule)))) {
    circle(dot, dot.radius + 3);
    pen.stroke();
  }
}
