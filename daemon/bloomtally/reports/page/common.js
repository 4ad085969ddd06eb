// The data, and what the table, the plot and the graph share. A rule is its index into the data's columns.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const measures = Object.fromEntries(
  Object.entries(data.measures).map(([name, values]) => [name, Float64Array.from(values, (value) => value ?? NaN)]),
);
const allRules = data.antecedents.map((_, rule) => rule);

const formatter = (options) => new Intl.NumberFormat("en", options).format;
const whole = formatter({});
const decimal = formatter({ minimumFractionDigits: 2, maximumFractionDigits: 2 });
const percent = formatter({ style: "percent", minimumSignificantDigits: 3, maximumSignificantDigits: 3 });
const small = formatter({ minimumSignificantDigits: 2, maximumSignificantDigits: 2 });
const chance = (value) => (value < 1e-4 ? "< 0.0001" : value.toFixed(4));

// Strings among the children become text nodes, never markup.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const chips = (items) => items.map((item) => element("bdi", { className: "chip" }, data.names[item]));

function extent(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) [low, high] = [Math.min(low, value), Math.max(high, value)];
  return low <= high ? [low, high] : [1, 1];
}

// Lift runs from blue through teal to amber, on a log scale.
const SHADES = Array.from({ length: 24 }, (_, step) => `oklch(${0.52 + step * 0.0115} 0.14 ${265 - step * 8.7})`);
const liftRange = extent(measures.lift);

function shadeOf(rule) {
  const [low, high] = liftRange;
  return Math.round((Math.log(measures.lift[rule] / low) / Math.log(high / low) || 0) * (SHADES.length - 1));
}

function showTip(event, rule) {
  const tip = byId("tip");
  tip.hidden = rule === undefined;
  if (tip.hidden) return;
  const { count, confidence, lift } = measures;
  const figures = `${whole(count[rule])} baskets, confidence ${percent(confidence[rule])}, lift ${decimal(lift[rule])}`;
  tip.replaceChildren(...chips(data.antecedents[rule]), "→ ", ...chips(data.consequents[rule]), element("p", {}, figures));
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - 360))}px`;
  tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 8)}px`;
}
