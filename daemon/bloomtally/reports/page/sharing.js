// The matching rules, out of the page: as a file, or on the clipboard.

const SAVED_MEASURES = Object.keys(measures).filter((key) => !/_count|count_/.test(key));
const quoted = (text) => `"${text.replaceAll('"', '""')}"`;
const numberText = (value) => (isNaN(value) ? "" : String(value).replace("Infinity", "inf"));

// Sets are JSON arrays, as in the tables that bloomtally writes, so `bloomtally show` opens this file too.
function csvOf(rules) {
  const { antecedent_count: left, consequent_count: right } = measures;
  const rows = rules.map((rule) => [
    ...[data.antecedents, data.consequents].map((sets) => quoted(JSON.stringify(namesOf(sets[rule])))),
    ...SAVED_MEASURES.map((key) => numberText(measures[key][rule])),
    ...[left, right].map((counts) => counts[rule] / data.totals.baskets),
  ]);
  const headings = ["antecedents", "consequents", ...SAVED_MEASURES, "antecedent support", "consequent support"];
  return [headings, ...rows].map((row) => `${row.join(",")}\n`).join("");
}

// What the table shows, for a spreadsheet or a message. The apostrophe keeps a name from being run as a formula.
function textOf(rules) {
  const setText = (items) => {
    const text = namesOf(items).join(" + ").replace(/\s/g, " ").replace(/^[=+\-@]/, "'$&");
    return text.startsWith('"') ? quoted(text) : text;
  };
  const cell = (rule, { key, format }) => (format ? figure(rule, key, format) : setText(data[key][rule]));
  const rows = rules.map((rule) => COLUMNS.map((column) => cell(rule, column)));
  return [COLUMNS.map(({ title }) => title), ...rows].map((row) => `${row.join("\t")}\n`).join("");
}

function download(rules) {
  // Without the byte-order mark, Excel garbles every name that is not ASCII.
  const href = URL.createObjectURL(new Blob(["\ufeff", csvOf(rules)], { type: "text/csv" }));
  element("a", { href, download: "rules.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// navigator.clipboard is missing on plain HTTP, where such pages are often served.
function copy(text, what) {
  const fill = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  addEventListener("copy", fill);
  byId("shared").textContent = document.execCommand("copy") ? `Copied ${what}.` : "This browser does not allow copying.";
  removeEventListener("copy", fill);
}
