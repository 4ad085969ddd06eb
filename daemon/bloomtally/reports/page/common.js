// The data, and what the parts of the page share. A rule is its index into the data's columns.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const measures = Object.fromEntries(
  Object.entries(data.measures).map(([name, values]) => [name, Float64Array.from(values, (value) => value ?? NaN)]),
);
const allRules = data.antecedents.map((_, rule) => rule);
const isRounded = data.base > 1;

// Rounded counts leave a measure within a range. Filters, order and charts go by its cautious end.
const lowest = (key) => measures[`${key}_at_least`] ?? measures[key];
const highest = (key) => measures[`${key}_at_most`] ?? measures[key];
const [supports, confidences, lifts] = ["support", "confidence", "lift"].map(lowest);

const formatter = (options) => new Intl.NumberFormat("en", options).format;
const whole = formatter({});
const decimal = formatter({ minimumFractionDigits: 2, maximumFractionDigits: 2 });
const percent = formatter({ style: "percent", minimumSignificantDigits: 3, maximumSignificantDigits: 3 });
const small = formatter({ minimumSignificantDigits: 2, maximumSignificantDigits: 2 });
const chance = (value) => (value < 1e-4 ? "< 0.0001" : value.toFixed(4));
const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;

function figure(rule, key, format) {
  const ends = [lowest(key)[rule], highest(key)[rule]];
  return ends.some(isNaN) ? "–" : [...new Set(ends.map(format))].join(" to ");
}

// Strings among the children become text nodes, never markup.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const namesOf = (items) => items.map((item) => data.names[item]);

// The plus signs are real text, so that names stay apart when they are selected and copied.
const chips = (items) =>
  namesOf(items).flatMap((name) => [" + ", element("bdi", { className: "chip" }, name)]).slice(1);
const ruleChips = (rule) => [...chips(data.antecedents[rule]), " → ", ...chips(data.consequents[rule])];

function extent(values) {
  let low = Infinity;
  let high = -Infinity;
  for (const value of values) {
    low = Math.min(low, value);
    high = Math.max(high, value);
  }
  return [low, high];
}

// Lift runs from blue through teal to amber, on a log scale.
const SHADES = Array.from({ length: 24 }, (_, step) => `oklch(${0.52 + step * 0.0115} 0.14 ${265 - step * 8.7})`);
const liftRange = extent(lifts);

function shadeOf(rule) {
  const [low, high] = liftRange;
  return Math.round((Math.log(lifts[rule] / low) / Math.log(high / low) || 0) * (SHADES.length - 1));
}

const RULES_IN_TIP = 3;

function showTip(event, rules) {
  const lines = rules.slice(0, RULES_IN_TIP).map((rule) => {
    const figures = [
      `${figure(rule, "count", whole)} baskets`,
      `confidence ${figure(rule, "confidence", percent)}`,
      `lift ${figure(rule, "lift", decimal)}`,
    ];
    return element("div", {}, ...ruleChips(rule), element("p", {}, figures.join(", ")));
  });
  if (rules.length > 1) lines.unshift(element("strong", {}, `${counted(rules.length, "rule")} here`));
  if (rules.length > RULES_IN_TIP) lines.push(element("p", {}, "Choose the dot to list them all."));
  const tip = byId("tip");
  tip.replaceChildren(...lines);
  tip.hidden = !rules.length;
  const within = (wanted, room) => `${Math.max(4, Math.min(wanted + 14, room - 4))}px`;
  tip.style.left = within(event.clientX, document.documentElement.clientWidth - tip.offsetWidth);
  tip.style.top = within(event.clientY, innerHeight - tip.offsetHeight);
}

const hideTip = () => (byId("tip").hidden = true);

// Give a chart tips for the dot nearest the pointer. A finger cannot hover, so its tip stays until the next touch.
function answerPointer(chart, dots, onChoice = () => {}) {
  let reach = 10;
  const nearest = (event) => {
    const { left, top } = chart.getBoundingClientRect();
    const distance = (dot) => Math.hypot(left + dot.x - event.clientX, top + dot.y - event.clientY) - dot.radius / 2;
    const near = dots.filter((dot) => distance(dot) < reach);
    return near.sort((a, b) => distance(a) - distance(b))[0]?.rules ?? [];
  };
  chart.onpointerdown = (event) => (reach = event.pointerType === "touch" ? 24 : 10);
  chart.onpointermove = (event) => event.pointerType === "touch" || showTip(event, nearest(event));
  chart.onpointerleave = (event) => event.pointerType === "touch" || hideTip();
  chart.onclick = (event) => {
    const rules = nearest(event);
    showTip(event, rules);
    onChoice(rules);
  };
}
