// The sortable table of methods. Only a page of rows is in the document at a time, as there may be 100,000.

/** @typedef {[string, ...number[]]} Row */

const PAGE = 200;

/** @param {string} id */
function element(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @type {Row[]} */
const methods = JSON.parse(element("rows").textContent);
const level = /** @type {HTMLSelectElement} */ (element("level"));
const table = /** @type {HTMLTableElement} */ (element("methods"));
const filter = /** @type {HTMLInputElement} */ (element("filter"));
const headings = [...table.rows[0].cells];

/** The method's class or package. @param {string} method */
function groupOf(method) {
  const holder = method.slice(0, method.lastIndexOf("::"));
  if (level.value === "Package") {
    return holder.includes(".") ? holder.slice(0, holder.lastIndexOf(".")) : "(unnamed)";
  }
  return holder;
}

/** @param {Row[]} rows */
function totals(rows) {
  /** @type {Map<string, number[]>} */
  const groups = new Map();
  for (const [method, ...sizes] of rows) {
    const sums = groups.get(groupOf(method));
    const added = sizes.map((size, column) => size + (sums?.[column] ?? 0));
    groups.set(groupOf(method), added);
  }
  return [...groups].map(([name, sums]) => /** @type {Row} */ ([name, ...sums]));
}

/** @param {Row[]} rows */
function sorted(rows) {
  const column = headings.findIndex((heading) => heading.ariaSort);
  const sign = headings[column].ariaSort === "ascending" ? 1 : -1;
  const runsOnce = (/** @type {Row} */ row) => Number(column > 0 && row[0].includes("::<clinit>()V"));
  return rows.sort(
    (a, b) => runsOnce(a) - runsOnce(b) || sign * (Number(a[column] > b[column]) - Number(a[column] < b[column])),
  );
}

/** @param {number} limit */
function show(limit) {
  const wanted = filter.value.toLowerCase();
  const filtered = methods.filter((row) => row[0].toLowerCase().includes(wanted));
  const matching = sorted(level.value === "Method" ? filtered : totals(filtered));
  headings[0].children[0].textContent = level.value;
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
  show(PAGE);
}

for (const [column, heading] of headings.entries()) {
  heading.onclick = () => sortBy(column);
}
filter.oninput = () => show(PAGE);
level.onchange = () => show(PAGE);
sortBy(headings.findIndex((heading) => heading.textContent === "Code"));
