// What the page says in words: the status line, and the notices of what narrows the view.
import { html, updateChildren } from "./dom.js";
import { splitName } from "./names.js";

/** @typedef {import("./view.js").View} View */

/** A name that gives up its qualifiers and arguments, as room runs short, before its own part.
 * @param {string} text */
export function nameElement(text) {
  const parts = splitName(text).map((part) => html("span", {}, html("bdi", { dir: "ltr" }, part)));
  return html("b", { class: "name", title: text }, ...parts);
}

export class StatusLine {
  constructor() {
    this.nameType = html("span");
    this.name = nameElement("");
    this.amounts = html("div", { id: "amounts" });
    const heading = html("div", {}, this.nameType, " ", this.name, " ");
    this.element = html("div", { id: "details", "aria-live": "polite" }, heading, this.amounts);
  }

  /** @param {string} type @param {string} text @param {string} amounts */
  show(type, text, amounts) {
    const name = nameElement(text);
    this.nameType.textContent = type;
    this.name.replaceWith(name);
    this.name = name;
    this.amounts.textContent = amounts;
  }

  /** @param {string} text */
  async copy(text) {
    this.show("", text, "");
    try {
      await navigator.clipboard.writeText(text);
      this.amounts.textContent = "Copied.";
    } catch {
      // Pages that came by plain HTTP may not write to the clipboard.
      this.name.replaceChildren(text);
      getSelection()?.selectAllChildren(this.name);
      this.amounts.textContent = "Press Ctrl+C to copy.";
    }
  }
}

/** A notice whose button makes `undo` part of the state. @param {string} label
 * @param {string} text @param {Partial<import("./state.js").State>} undo */
function makeChip(label, text, undo) {
  const button = html("button", { "aria-label": `Undo: ${label} ${text}`, title: "Undo" });
  button.dataset.change = JSON.stringify(undo);
  return html("span", { class: "chip" }, html("span", {}, `${label}: `), nameElement(text), button);
}

/** @param {View} view */
function describeScope({ state, selection, sandwich, scene, graph, within }) {
  const chips = [];
  if (state.function !== null) {
    const [up, down] = state.inverted ? ["Callers", "callees"] : ["Callees", "callers"];
    const label = sandwich ? `${up} above, ${down} below` : "Function";
    chips.push(makeChip(label, state.function, { function: null, kind: "" }));
  }
  if (graph.zoom && scene !== graph) {
    chips.push(makeChip("Zoom", graph.nameOf(graph.zoom), { zoom: null, nth: 1 }));
  }
  if (within) chips.push(makeChip("Within", state.within ?? "", { within: null, withinNth: 1 }));
  if (selection.lanes) chips.push(makeChip("Thread", state.thread ?? "", { thread: null }));
  return chips;
}

/** @param {import("./state.js").State} state */
function describeRemoved(state) {
  return /** @type {const} */ (["hide", "exclude"]).flatMap((list) =>
    state[list].map((text) => {
      const undo = { [list]: state[list].filter((other) => other !== text) };
      return makeChip(list === "hide" ? "Hidden" : "Excluded", text, undo);
    }),
  );
}

export class Notices {
  constructor() {
    this.matched = html("div", { id: "matched", role: "status" });
    this.scope = html("div", { id: "scope" });
    this.complaints = html("div", { id: "complaints", role: "alert" });
    this.element = html("div", { id: "notices" }, this.scope, this.matched, this.complaints);
  }

  /** @param {View} view */
  show(view) {
    const matches = view.describeMatches();
    const parts = [
      { element: this.scope, children: describeScope(view) },
      {
        element: this.matched,
        children: [...(matches ? [html("span", {}, matches)] : []), ...describeRemoved(view.state)],
      },
      { element: this.complaints, children: view.complaints.map((text) => html("div", {}, text)) },
    ];
    for (const { element, children } of parts) updateChildren(element, children);
    this.element.hidden = parts.every(({ children }) => !children.length);
  }
}
