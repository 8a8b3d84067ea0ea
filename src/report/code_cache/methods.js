// The sortable table of methods. Only a page of rows is in the document at a time, as there may be 100,000.

/** @typedef {[string, ...number[]]} Row */

const PAGE = 200;

/** @param {string} id */
function element(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @type {Row[]} */
const rows = JSON.parse(element("rows").textContent);
const table = /** @type {HTMLTableElement} */ (element("methods"));
const filter = /** @type {HTMLInputElement} */ (element("filter"));
const headings = [...table.rows[0].cells];

/** @param {number} limit */
function show(limit) {
  const wanted = filter.value.toLowerCase();
  const matching = rows.filter((row) => row[0].toLowerCase().includes(wanted));
  const shown = matching.slice(0, limit);
  table.tBodies[0].replaceChildren();
  for (const row of shown) {
    const line = table.tBodies[0].insertRow();
    for (const value of row) {
      line.insertCell().textContent = value.toLocaleString("en");
    }
  }
  element("count").textContent = `${shown.length} of ${matching.length} shown`;
  element("more").hidden = shown.length === matching.length;
  element("more").onclick = () => show(2 * limit);
}

/** Names first go up and sizes down; a second click turns the order round. @param {number} column */
function sortBy(column) {
  const before = headings[column].ariaSort;
  const ascending = before ? before === "descending" : column === 0;
  for (const heading of headings) {
    heading.ariaSort = null;
  }
  headings[column].ariaSort = ascending ? "ascending" : "descending";
  const sign = ascending ? 1 : -1;
  rows.sort((a, b) => sign * (Number(a[column] > b[column]) - Number(a[column] < b[column])));
  show(PAGE);
}

for (const [column, heading] of headings.entries()) {
  heading.onclick = () => sortBy(column);
}
filter.oninput = () => show(PAGE);
sortBy(headings.findIndex((heading) => heading.textContent === "Code"));
