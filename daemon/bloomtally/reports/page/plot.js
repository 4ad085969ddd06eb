// Support against confidence, on a canvas. The axes cover every rule, so that filtering moves no dot.

const MARGIN = { left: 46, right: 14, top: 30, bottom: 38 };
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

function drawPlot(rules) {
  const canvas = byId("plot");
  const { clientWidth: width, clientHeight: height } = canvas;
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);

  const [supports, confidences] = [extent(measures.support), extent(measures.confidence)];
  const [left, right] = [supports[0] / 1.08, supports[1] * 1.08];
  const [bottom, top] = [Math.max(0, confidences[0] - 0.02), confidences[1] + 0.02];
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
  write("Confidence", "left", 0, 12);
  write("Support, on a log scale", "center", (width + MARGIN.left) / 2, height - 7);
  if (allRules.length) {
    const start = width - 150;
    SHADES.forEach((shade, step) => box(shade, start + 4 * step, 7, 4, 9));
    write(`Lift ${decimal(liftRange[0])}`, "right", start - 6, 12);
    write(decimal(liftRange[1]), "left", start + 4 * SHADES.length + 6, 12);
  }

  // Of the rules on one pixel only the one with most lift is drawn, and the strongest go on top.
  const dots = new Map();
  for (const rule of rules) {
    const dot = { rule, x: Math.round(x(measures.support[rule])), y: Math.round(y(measures.confidence[rule])) };
    const pixel = dot.y * width + dot.x;
    if (!dots.has(pixel) || measures.lift[rule] > measures.lift[dots.get(pixel).rule]) dots.set(pixel, dot);
  }
  const layers = SHADES.map(() => []);
  for (const dot of dots.values()) layers[shadeOf(dot.rule)].push(dot);
  const radius = dots.size > 5000 ? 1.6 : dots.size > 500 ? 2.6 : 4;
  pen.globalAlpha = 0.8;
  layers.forEach((layer, shade) => {
    pen.fillStyle = SHADES[shade];
    for (const dot of layer) {
      pen.beginPath();
      pen.arc(dot.x, dot.y, radius, 0, 2 * Math.PI);
      pen.fill();
    }
  });

  canvas.onpointerleave = showTip;
  canvas.onpointermove = (event) => {
    let [nearest, reach] = [undefined, 10];
    for (const dot of dots.values()) {
      const distance = Math.hypot(dot.x - event.offsetX, dot.y - event.offsetY);
      if (distance < reach) [nearest, reach] = [dot.rule, distance];
    }
    showTip(event, nearest);
  };
}
