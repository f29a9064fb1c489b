/*
 * What a script adds to the page of flamegraph-report: tables sort by any column, a link to a
 * profile unfolds it, and the inputs can be ranked by any function.
 */

const MOST_MATCHES = 50;
const LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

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
 * Weights of unlike units cannot be compared, so each unit stays together.
 * @param {HTMLTableElement} table
 * @param {HTMLTableCellElement} heading
 */
function sortBy(table, heading) {
  const body = table.tBodies[0];
  const rows = [...body.rows].map((row) => ({
    row,
    key: sortKey(row, heading.cellIndex),
    unit: row.cells[heading.cellIndex]?.dataset.unit ?? "",
  }));
  const was = heading.getAttribute("aria-sort");
  const descending = was ? was === "ascending" : rows.some(({ key }) => typeof key === "number");
  rows.sort(({ key: a, unit }, { key: b, unit: other }) => {
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    if (unit !== other) return unit > other ? -1 : 1;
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

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 */
function make(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

/** @param {Element | null} element A template. */
function textOf(element) {
  return element instanceof HTMLTemplateElement ? (element.content.textContent ?? "") : "";
}

/**
 * Goes through one input's functions, as lib/report/function_index.c packed them, until `visit`
 * returns true. Shares are in percent.
 * @param {HTMLElement} input
 * @param {(line: number, self: number, total: number) => boolean | void} visit
 */
function unpack(input, visit) {
  const text = textOf(input);
  const percent = 100 / Number(input.dataset.whole);
  let at = 0;
  const next = () => {
    let value = 0;
    for (let place = 1, digit = 32; digit >= 32; place *= 32) {
      digit = LETTERS.indexOf(text[at++]);
      value += (digit % 32) * place;
    }
    return value;
  };
  for (let line = 0; at < text.length; ) {
    line += next();
    const self = next();
    if (visit(line, self * percent, (self + next()) * percent)) return;
  }
}

/**
 * A function's self and total shares in one input.
 * @param {HTMLElement} input
 * @param {number} wanted Its line among the names.
 */
function sharesOf(input, wanted) {
  let shares = [0, 0];
  unpack(input, (line, self, total) => {
    if (line === wanted) shares = [self, total];
    return line >= wanted;
  });
  return shares;
}

/** @param {number} percent */
function shareCell(percent) {
  const cell = make("td", { className: "number share" });
  const bar = cell.appendChild(make("span", { textContent: `${percent.toFixed(2)}%` }));
  bar.style.setProperty("--share", `${percent}%`);
  cell.dataset.value = String(percent);
  return cell;
}

/** @param {number} points NaN if the input is not compared with the baseline. */
function changeCell(points) {
  if (Number.isNaN(points)) return make("td", { className: "untold", textContent: "\u2013" });
  const size = Math.abs(points).toFixed(2);
  const [sign, look] = !Number(size) ? ["", "noise"] : points > 0 ? ["+", "grew"] : ["-", "shrank"];
  const cell = make("td", { className: `number ${look}`, textContent: `${sign}${size}%` });
  cell.dataset.value = String(points);
  return cell;
}

/** The section in which the reader picks a function, and sees the inputs in order of it. */
class Picker {
  /** @param {HTMLElement} section */
  constructor(section) {
    this.section = section;
    this.field = /** @type {HTMLInputElement} */ (section.querySelector("input"));
    this.list = /** @type {HTMLElement} */ (section.querySelector("ul"));
    this.status = /** @type {HTMLElement} */ (section.querySelector("[role=status]"));
    this.table = /** @type {HTMLTableElement} */ (section.querySelector("table"));
    this.baseline = document.getElementById("baseline-weights");
    /** @type {HTMLElement[]} */
    this.inputs = [...document.querySelectorAll("template")].filter(({ dataset }) => dataset.stem);
    /** By line; the first is empty. */
    this.names = textOf(document.getElementById("function-names")).split("\n");
    /** @type {{name: string, folded: string}[] | undefined} The heaviest first. */
    this.candidates = undefined;
    this.active = 0;

    this.field.addEventListener("input", () => this.suggest());
    this.field.addEventListener("click", () => this.suggest());
    this.field.addEventListener("blur", () => this.showList(false));
    this.field.addEventListener("keydown", (event) => this.press(event));
    // Before the field loses the focus.
    this.list.addEventListener("mousedown", (event) => {
      const option = event.target instanceof Element ? event.target.closest("li") : null;
      event.preventDefault();
      if (option) this.choose(option.textContent ?? "");
    });
    section.hidden = !this.inputs.length;
  }

  listCandidates() {
    const peaks = new Float64Array(this.names.length);
    for (const input of this.inputs) {
      unpack(input, (line, self, total) => {
        peaks[line] = Math.max(peaks[line], self + total / 1000);
      });
    }
    return [...peaks.keys()]
      .slice(1)
      .sort((a, b) => peaks[b] - peaks[a])
      .map((line) => ({ name: this.names[line], folded: this.names[line].toLowerCase() }));
  }

  /** Offers the functions whose names hold each word that is typed; the very name comes first. */
  suggest() {
    const typed = this.field.value.trim();
    const words = typed.toLowerCase().split(/\s+/);
    this.candidates ??= this.listCandidates();
    const found = this.candidates
      .filter(({ folded }) => words.every((word) => folded.includes(word)))
      .map(({ name }) => name)
      .sort((a, b) => Number(b === typed) - Number(a === typed));
    const options = found
      .slice(0, MOST_MATCHES)
      .map((name, i) => make("li", { id: `match-${i}`, role: "option", textContent: name }));
    this.list.replaceChildren(...options);
    this.showList(options.length > 0);
    this.activate(0);
    if (!options.length) this.showNothing(`No function's name holds \u201c${typed}\u201d.`);
  }

  /** @param {boolean} isShown */
  showList(isShown) {
    this.list.hidden = !isShown;
    this.field.setAttribute("aria-expanded", String(isShown));
  }

  /** @param {number} index */
  activate(index) {
    const options = this.list.children;
    if (!options.length) return;
    options[this.active]?.removeAttribute("aria-selected");
    this.active = (index + options.length) % options.length;
    options[this.active].setAttribute("aria-selected", "true");
    options[this.active].scrollIntoView({ block: "nearest" });
    this.field.setAttribute("aria-activedescendant", options[this.active].id);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const step = Number(event.key === "ArrowDown") - Number(event.key === "ArrowUp");
    if (this.list.hidden) {
      if (!step && event.key !== "Enter") return;
      this.suggest();
    } else if (step) {
      this.activate(this.active + step);
    } else if (event.key === "Enter") {
      this.choose(this.list.children[this.active].textContent ?? "");
    } else if (event.key === "Escape") {
      this.showList(false);
    } else {
      return;
    }
    event.preventDefault();
  }

  /** @param {string} name */
  choose(name) {
    this.showList(false);
    location.hash = new URLSearchParams({ function: name }).toString();
    this.followAddress();
  }

  followAddress() {
    const name = new URLSearchParams(location.hash.slice(1)).get("function");
    if (name === null) return;
    this.field.value = name;
    this.rank(name);
    this.section.scrollIntoView({ block: "nearest" });
  }

  /** @param {string} why */
  showNothing(why) {
    this.status.textContent = why;
    this.table.tBodies[0].replaceChildren();
  }

  /**
   * The address of a search for just that function, as lib/report/html.c makes it.
   * @param {string} name
   */
  searchFor(name) {
    const exact = name.replace(/[\\^$.|?*+()[\]{}]/g, "\\$&").replaceAll(";", "[;:]");
    const position = "positions" in this.section.dataset ? "(:[^:]+:\\d+)?" : "";
    return new URLSearchParams({ regex: "1", search: `^${exact}${position}$` }).toString();
  }

  /** @param {string} name */
  rank(name) {
    const line = this.names.indexOf(name, 1);
    if (line < 0) return this.showNothing(`No input has the function \u201c${name}\u201d.`);
    const before = this.baseline ? sharesOf(this.baseline, line) : [];
    const ranked = this.inputs
      .map((input) => ({ input, shares: sharesOf(input, line) }))
      .sort((a, b) => b.shares[1] - a.shares[1] || b.shares[0] - a.shares[0]);
    const rows = document.createDocumentFragment();
    for (const { input, shares } of ranked) {
      const { stem, points, input: title } = input.dataset;
      const link = make("a", { href: `${stem}.svg#${this.searchFor(name)}`, textContent: title });
      const row = rows.appendChild(make("tr"));
      row.appendChild(make("td", { className: "input" })).append(link);
      row.append(...shares.map(shareCell));
      row.append(...before.map((was, i) => changeCell((shares[i] * Number(points)) / 100 - was)));
    }
    this.table.tBodies[0].replaceChildren(rows);
    this.table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
    this.table.rows[0].cells[2].setAttribute("aria-sort", "descending");
    const count = ranked.filter(({ shares }) => shares[1]).length;
    const [self, total] = before.map((share) => share.toFixed(2));
    this.status.replaceChildren(
      make("code", { textContent: name }),
      ` is in ${count} of ${ranked.length} input${ranked.length === 1 ? "" : "s"}.`,
      this.baseline ? ` In the baseline it has ${self}% self and ${total}% total.` : "",
    );
  }

  /** Gives each function in the page's tables a button that picks it. */
  addButtons() {
    for (const link of document.querySelectorAll("a")) {
      if (!link.classList.contains("function")) continue;
      const title = "Rank by this";
      const button = make("button", { className: "rank", title, ariaLabel: title });
      button.addEventListener("click", () => {
        this.choose(link.title || (link.textContent ?? ""));
        this.field.focus();
      });
      link.after(button);
    }
  }
}

const picker = new Picker(/** @type {HTMLElement} */ (document.getElementById("picker")));
if (picker.inputs.length > 1) picker.addButtons();
document.querySelectorAll("table").forEach(makeSortable);
addEventListener("mouseover", explainClipped);
addEventListener("hashchange", unfoldTarget);
addEventListener("hashchange", () => picker.followAddress());
unfoldTarget();
picker.followAddress();
