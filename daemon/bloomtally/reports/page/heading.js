// The top of the page: its totals, what it covers, and the measures explained by one of its own rules.

const TOTALS = { baskets: "Baskets", minCount: "Least count", itemsets: "Frequent itemsets", rules: "Rules" };

function drawHeading() {
  for (const [key, total] of Object.entries(data.totals)) {
    byId("totals").append(element("div", {}, element("dt", {}, TOTALS[key]), element("dd", {}, whole(total))));
  }
  byId("covers").append(...data.covers.map((sentence) => element("li", {}, sentence)));
  if (allRules.length) byId("example").append(...explained(simplestRule()));
}

// Of the shortest rules, the one with the most baskets beyond what chance would give.
function simplestRule() {
  const excess = (rule) => supports[rule] * (1 - 1 / lifts[rule]);
  const cost = (rule) => data.antecedents[rule].length + data.consequents[rule].length - excess(rule);
  return allRules.reduce((best, rule) => (cost(rule) < cost(best) ? rule : best));
}

function explained(rule) {
  const about = isRounded ? "about " : "";
  const both = figure(rule, "count", whole);
  const usual = percent(measures.consequent_count[rule] / data.totals.baskets);
  const lines = {
    Support: [
      figure(rule, "support", percent),
      `${both} of ${about || "all "}${whole(data.totals.baskets)} baskets hold both sides.`,
    ],
    Confidence: [
      figure(rule, "confidence", percent),
      `of the ${figure(rule, "antecedent_count", whole)} baskets with the If side, ${both} hold the Then side too.`,
    ],
    Lift: [
      figure(rule, "lift", decimal),
      `that confidence divided by ${about}${usual}, the share of all baskets with the Then side. 1 is mere chance.`,
    ],
  };
  return [
    element("p", {}, "If ", ...chips(data.antecedents[rule]), " then ", ...chips(data.consequents[rule])),
    ...Object.entries(lines).map(([name, [value, meaning]]) =>
      element("p", {}, element("strong", {}, `${name} ${value}:`), ` ${meaning}`),
    ),
  ];
}
