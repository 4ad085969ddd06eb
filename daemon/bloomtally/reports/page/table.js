// The table: one page of rules at a time, so its cost does not grow with their number.

const COLUMNS = [
  { key: "antecedents", title: "If", help: "A basket holds all of these" },
  { key: "consequents", title: "Then", help: "It tends to hold these too" },
  { key: "count", title: "Baskets", format: whole, help: "Baskets that hold both sides" },
  { key: "support", title: "Support", format: percent, help: "The share of all baskets that hold both sides" },
  { key: "confidence", title: "Confidence", format: percent, help: "How often the rule holds where it applies" },
  { key: "lift", title: "Lift", format: decimal, help: "Support over what chance would give" },
  { key: "leverage", title: "Leverage", format: small, help: "Support less what chance would give" },
  { key: "conviction", title: "Conviction", format: decimal, help: "How much more often it would fail by chance" },
  { key: "p_adjusted", title: "Adjusted p", format: chance, help: "Fisher's p-value, corrected for many tests" },
];

// Every rule in a column's order. Ties keep the report's order, and undefined values go last.
function sortedRules(key, ascending) {
  const sign = ascending ? 1 : -1;
  if (key in measures) {
    const values = measures[key];
    return [...allRules].sort((a, b) => isNaN(values[a]) - isNaN(values[b]) || sign * (values[a] - values[b]) || 0);
  }
  const { compare } = new Intl.Collator(undefined, { numeric: true });
  const texts = data[key].map((items) => items.map((item) => data.names[item]).join(", "));
  return [...allRules].sort((a, b) => sign * compare(texts[a], texts[b]));
}

function buildHeadings(onSort) {
  const row = byId("rules").tHead.rows[0];
  for (const { key, title, help, format } of COLUMNS) {
    const heading = element("th", { scope: "col" }, element("button", { title: help }, title));
    heading.onclick = () => {
      const bestIsLow = !format || key === "p_adjusted";
      const ascending = heading.ariaSort ? heading.ariaSort === "descending" : bestIsLow;
      for (const other of row.cells) other.ariaSort = null;
      heading.ariaSort = ascending ? "ascending" : "descending";
      onSort(sortedRules(key, ascending));
    };
    row.append(heading);
  }
}

function drawTable(rules) {
  const cell = (rule, { key, format }) => {
    if (!format) return element("td", {}, ...chips(data[key][rule]));
    return element("td", {}, isNaN(measures[key][rule]) ? "–" : format(measures[key][rule]));
  };
  const rows = rules.map((rule) => element("tr", {}, ...COLUMNS.map((column) => cell(rule, column))));
  byId("rules").tBodies[0].replaceChildren(...rows);
}
