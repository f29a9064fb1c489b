// The table of functions. Its buttons say in data attributes what they do; input.js listens.
import { cssColor, html } from "./dom.js";
import { formatBriefly, formatChange, formatCount, formatPercent, percentOf } from "./format.js";
import { functionColumns, sumFunctions } from "./functions.js";
import { Memo } from "./memo.js";
import { nameElement } from "./status.js";

/** @typedef {import("./view.js").View} View */
/** @typedef {import("./functions.js").FunctionRow} FunctionRow */

/** More rows are added as the reader scrolls towards the last. */
const ROWS_AT_ONCE = 60;
/** @type {Record<string, string>} */
const HEADINGS = {
  self: "Self",
  selfchange: "Change",
  total: "Total",
  totalchange: "Change",
  name: "Function",
};

export class FunctionTable {
  constructor() {
    this.memo = new Memo();
    this.caption = html("div", { class: "caption" });
    this.head = html("tr");
    this.body = html("tbody");
    this.scroller = html("div", {}, html("table", {}, html("thead", {}, this.head), this.body));
    this.element = html("aside", { id: "functions", hidden: "" }, this.caption, this.scroller);
    /** In the order shown. @type {FunctionRow[]} */
    this.rows = [];
    /** By column, the value whose bar fills it. @type {Record<string, number>} */
    this.longest = {};
    /** @type {View | null} */
    this.view = null;
    this.scroller.addEventListener("scroll", () => this.fill());
  }

  /** @param {View} view */
  show(view) {
    const { state, graph, tree, search } = view;
    this.view = view;
    this.element.hidden = !state.table;
    if (!state.table) return;
    const all = this.memo.get("sums", [tree, tree.columns, graph.zoom], () => sumFunctions(graph));
    this.memo.get("rows", [all, search, state.sort], () => this.list(view, all));
    this.markChosen();
  }

  /** @param {View} view @param {FunctionRow[]} all */
  list({ state, graph, search, selection }, all) {
    const columns = functionColumns(graph);
    const isOpposite = state.sort.startsWith("-");
    const wanted = state.sort.slice(Number(isOpposite));
    const sort = wanted === "name" || Object.hasOwn(columns, wanted) ? wanted : "self";
    // Names are numbered in the order of their texts.
    const value = sort === "name" ? (/** @type {FunctionRow} */ row) => -row.name : columns[sort];
    this.rows = all
      .filter((row) => search.marks?.[row.name] ?? true)
      .sort((a, b) => value(b) - value(a) || b.weight - a.weight || a.name - b.name);
    if (isOpposite) this.rows.reverse();
    for (const key of ["self", "total"]) {
      this.longest[key] = this.rows.reduce((most, row) => Math.max(most, columns[key](row)), 0);
    }
    const hadFocus = this.head.contains(document.activeElement);
    const headings = [...Object.keys(columns), "name"].map((key) => {
      const next = key === sort && !isOpposite ? `-${key}` : key;
      const heading = html(
        "th",
        { class: key },
        html("button", { "data-sort": next }, HEADINGS[key]),
      );
      const isFalling = (key === "name") === isOpposite;
      if (key === sort) heading.setAttribute("aria-sort", isFalling ? "descending" : "ascending");
      return heading;
    });
    this.element.classList.toggle("diff", selection.isDiff);
    this.head.replaceChildren(...headings);
    if (hadFocus) /** @type {HTMLElement} */ (this.head.querySelector("[aria-sort] *")).focus();
    const count = formatCount(this.rows.length, search.marks ? "matching function" : "function");
    const zoom = graph.zoom ? [selection.isDiff ? " in " : ", as shares of "] : [];
    const zoomName = graph.zoom ? [nameElement(graph.nameOf(graph.zoom))] : [];
    this.caption.replaceChildren(html("span", {}, count, ...zoom), ...zoomName);
    this.body.replaceChildren();
    this.scroller.scrollTop = 0;
    this.addRows();
  }

  fill() {
    const { scrollTop, clientHeight, scrollHeight } = this.scroller;
    if (scrollTop + 2 * clientHeight >= scrollHeight) this.addRows();
  }

  addRows() {
    const { view, body } = this;
    if (!view) return;
    const columns = Object.entries(functionColumns(view.graph));
    const { names, colors, measure } = view.profile;
    const count = Math.max(ROWS_AT_ONCE, Math.ceil(innerHeight / 16));
    for (const row of this.rows.slice(body.children.length, body.children.length + count)) {
      const cells = columns.map(([key, valueOf]) => {
        const value = valueOf(row);
        if (key.endsWith("change")) {
          const text = formatChange(value);
          return html(
            "td",
            { class: text[0] === "+" ? "grew" : text[0] === "-" ? "shrank" : "" },
            text,
          );
        }
        const amount = html(
          "small",
          {},
          formatBriefly(measure, key === "self" ? row.self : row.weight),
        );
        return html(
          "td",
          { class: "share", style: `--share:${percentOf(value, this.longest[key])}%` },
          amount,
          formatPercent(value),
        );
      });
      const kind = colors.categories[names.categories[row.name]];
      const swatch = html("i", { title: kind.name, style: `background:${cssColor(kind.color)}` });
      const button = html("button", {}, swatch, nameElement(names.texts[row.name]));
      body.append(html("tr", { "data-name": row.name }, ...cells, html("td", {}, button)));
    }
    this.markChosen();
  }

  markChosen() {
    const marks = this.view?.functionMarks;
    [...this.body.children].forEach((element, i) => {
      element.setAttribute("aria-selected", String(marks?.[this.rows[i].name] === 1));
    });
  }

  /** A row's numbers, for the status line. @param {View} view @param {number} name */
  describe({ graph, selection }, name) {
    const row = this.rows.find((each) => each.name === name);
    if (!row) return "";
    const self = formatPercent(percentOf(row.self, selection.whole));
    const share = formatPercent(percentOf(row.weight, graph.weightOf(graph.zoom)));
    const zoom = graph.zoom ? `, ${share} of zoom` : "";
    return `(${graph.describeAmounts(row, `, self ${self}${zoom}`)})`;
  }
}
