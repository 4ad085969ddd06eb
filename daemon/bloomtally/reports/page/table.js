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
].filter(({ key, format }) => !format || key in measures);

// An order is a column's key, with a minus in front for descending. Any other text is the report's own order.
let lastSorted = { order: "", rules: allRules };

function sortedRules(order) {
  if (order !== lastSorted.order) {
    const column = COLUMNS.find(({ key }) => order === key || order === `-${key}`);
    const rules = column ? allRules.toSorted(comparing(column, order === column.key ? 1 : -1)) : allRules;
    lastSorted = { order, rules };
  }
  return lastSorted.rules;
}

// Ties keep the report's order, and undefined values go last.
function comparing({ key, format }, sign) {
  if (format) {
    const values = lowest(key);
    return (a, b) => isNaN(values[a]) - isNaN(values[b]) || sign * (values[a] - values[b]) || 0;
  }
  const { compare } = new Intl.Collator(undefined, { numeric: true });
  const texts = data[key].map((items) => namesOf(items).join(", "));
  return (a, b) => sign * compare(texts[a], texts[b]);
}

function buildHeadings(onSort) {
  for (const { key, title, help, format } of COLUMNS) {
    const heading = element("th", { scope: "col" }, element("button", { title: help }, title));
    heading.onclick = () => {
      const bestIsLow = !format || key === "p_adjusted";
      const ascending = heading.ariaSort ? heading.ariaSort === "descending" : bestIsLow;
      onSort(ascending ? key : `-${key}`);
    };
    byId("rules").tHead.rows[0].append(heading);
  }
}

function drawTable(rules, order) {
  const { tHead, tBodies } = byId("rules");
  COLUMNS.forEach(({ key }, place) => {
    tHead.rows[0].cells[place].ariaSort = order === key ? "ascending" : order === `-${key}` ? "descending" : null;
  });
  const cell = (rule, { key, title, format }) => {
    const made = element("td", {}, ...(format ? [figure(rule, key, format)] : chips(data[key][rule])));
    made.dataset.title = title; // A narrow screen shows it beside the value.
    return made;
  };
  tBodies[0].replaceChildren(...rules.map((rule) => element("tr", {}, ...COLUMNS.map((column) => cell(rule, column)))));
}
