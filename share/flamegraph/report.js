/*
 * What a script adds to the page of flamegraph-report: tables sort by any column, clipped names
 * show in full, and a link to a profile unfolds it.
 */

const collator = new Intl.Collator("en", { numeric: true });

/**
 * What a row is sorted by; null for a value that the input does not tell.
 * @param {HTMLTableRowElement} row
 * @param {number} column
 * @returns {number | string | null}
 */
function sortKey(row, column) {
  const cell = row.cells[column];
  if (!cell || cell.colSpan > 1 || cell.classList.contains("untold")) return null;
  return cell.dataset.value === undefined ? (cell.textContent ?? "") : Number(cell.dataset.value);
}

/**
 * Numbers start with the largest and text with the first; a second click turns the order round.
 * @param {HTMLTableElement} table
 * @param {HTMLTableCellElement} heading
 */
function sortBy(table, heading) {
  const body = table.tBodies[0];
  const rows = [...body.rows].map((row) => ({ row, key: sortKey(row, heading.cellIndex) }));
  const was = heading.getAttribute("aria-sort");
  const descending = was ? was === "ascending" : rows.some(({ key }) => typeof key === "number");
  rows.sort(({ key: a }, { key: b }) => {
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    const order = typeof a === "number" ? a - Number(b) : collator.compare(a, String(b));
    return descending ? -order : order;
  });
  for (const { row } of rows) body.append(row);
  table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
}

/** @param {HTMLTableElement} table */
function makeSortable(table) {
  for (const heading of table.querySelectorAll("th")) {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    button.addEventListener("click", () => sortBy(table, heading));
    heading.append(button);
  }
}

function unfoldTarget() {
  const card = document.getElementById(location.hash.slice(1));
  if (!(card instanceof HTMLDetailsElement)) return;
  card.open = true;
  card.scrollIntoView();
}

/** @param {MouseEvent} event */
function explainClipped(event) {
  const cell = event.target instanceof Element ? event.target.closest("td") : null;
  if (cell && !cell.title && cell.scrollWidth > cell.clientWidth) {
    cell.title = cell.textContent ?? "";
  }
}

document.querySelectorAll("table").forEach(makeSortable);
addEventListener("mouseover", explainClipped);
addEventListener("hashchange", unfoldTarget);
unfoldTarget();
