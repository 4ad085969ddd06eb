// A view is all that the reader has chosen, as text. It lives in the address, so that links and Back restore it.

const BOXES = ["search", "side", "confidence", "lift"];
const BLANK_VIEW = { search: "", side: "", confidence: "", lift: "", dot: "", sort: "", page: "" };
const SIDES = new Map([["antecedents", "If"], ["consequents", "Then"]]);

const viewInAddress = () => ({ ...BLANK_VIEW, ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))) });
const addressOf = (view) => `#${new URLSearchParams(Object.entries(view).filter(([, text]) => text))}`;

const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().trim();
const plainNames = data.names.map(plain);
const quotedNames = data.names.map((name) => JSON.stringify(name));

// Each filter gives tests of a rule, with words that say how its box was understood.
function itemTests({ search, side }) {
  const sides = SIDES.has(side) ? [data[side]] : [data.antecedents, data.consequents];
  const where = SIDES.has(side) ? ` on the ${SIDES.get(side)} side` : "";
  const terms = search.match(/\s*"(?:[^"\\]|\\.)*"\s*(?=,|$)|[^,]+/g) ?? [];
  return terms.filter(plain).map((term) => {
    const { words, matches } = itemsFor(term.trim());
    return { words: words + where, passes: (rule) => sides.some((sets) => sets[rule].some((item) => matches[item])) };
  });
}

// A term in quotes is a whole name. Case and accents count only if some name is spelled just so.
function itemsFor(term) {
  const exact = quotedNames.indexOf(term);
  if (exact >= 0) return { words: `the item “${data.names[exact]}”`, matches: { [exact]: true } };
  const inner = term.match(/^"(.+)"$/)?.[1];
  const wanted = plain(inner ?? term);
  if (inner) return { words: `the item “${inner}”`, matches: plainNames.map((name) => name === wanted) };
  return { words: `an item like “${term}”`, matches: plainNames.map((name) => name.includes(wanted)) };
}

// With a decimal point or a decimal comma.
const numberIn = (text) => (/^\s*(\d+[.,]?\d*|[.,]\d+)\s*$/.test(text) ? Number(text.replace(",", ".")) : NaN);
const plainNumber = formatter({ maximumSignificantDigits: 7, useGrouping: false });

// As on the command line, a bare number up to 1 is a share.
function confidenceTests({ confidence: text }) {
  if (!text.trim()) return [];
  const number = numberIn(text.replace(/%\s*$/, ""));
  const least = text.includes("%") || number > 1 ? number / 100 : number;
  if (!(least <= 1)) return [{ box: "confidence", problem: "Confidence is not filtered: write it as 60% or 0.6." }];
  const words = `a confidence of at least ${plainNumber(100 * least)}%`;
  return [{ words, passes: (rule) => confidences[rule] >= least - 1e-12 }];
}

function liftTests({ lift: text }) {
  if (!text.trim()) return [];
  const least = numberIn(text);
  if (isNaN(least)) return [{ box: "lift", problem: "Lift is not filtered: write it as a number, such as 1.5." }];
  return [{ words: `a lift of at least ${plainNumber(least)}`, passes: (rule) => lifts[rule] >= least }];
}

// A dot is kept as its bounds in support and confidence, which mean the same on a screen of any size.
const dotOf = (rules) => [supports, confidences].flatMap((values) => extent(rules.map((rule) => values[rule]))).join("_");

function dotTests({ dot }) {
  const bounds = dot.split("_").map(Number);
  if (bounds.length !== 4 || bounds.some(isNaN)) return [];
  const [left, right, bottom, top] = bounds;
  const between = (low, value, high) => low <= value && value <= high;
  const words = `a place in the dot at ${percent(left)} support and ${percent(bottom)} confidence`;
  return [{ words, passes: (rule) => between(left, supports[rule], right) && between(bottom, confidences[rule], top) }];
}

// The plot keeps the rules outside a chosen dot, so that another can be chosen.
function filtered(rules, view) {
  const typed = [...itemTests(view), ...confidenceTests(view), ...liftTests(view)];
  const tests = typed.filter((test) => test.passes);
  const onDot = dotTests(view);
  const passing = (some, these) => some.filter((rule) => these.every((test) => test.passes(rule)));
  const plotted = passing(rules, tests);
  return {
    plotted,
    matching: passing(plotted, onDot),
    words: [...tests, ...onDot].map((test) => test.words),
    problems: typed.filter((test) => test.problem),
  };
}
