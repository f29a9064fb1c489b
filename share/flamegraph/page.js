// The page around the frames: heading, tool bar, legend, status bar, menu and help.
import { COMMANDS } from "./commands.js";
import { cssColor, html, setAttributes, svg } from "./dom.js";

/** @typedef {import("./commands.js").Command} Command */
/** @typedef {Record<"title" | "subtitle" | "summary" | "notes", string>} Captions */

/** @param {Command} command */
function keyNames(command) {
  return command.keys.map((key) =>
    key.replace("Arrow", "").replace(/\+./, (letter) => letter.toUpperCase()),
  );
}

/** @param {Captions} captions @param {Element} tools @param {Element} legend */
function makeHeader({ title, subtitle, summary }, tools, legend) {
  const [first, second, third] = Object.entries({ title, subtitle, summary }).map(([id, text]) =>
    html("div", { id }, text),
  );
  const heading = html("div", {}, html("hgroup", {}, first, second), tools);
  return html("header", {}, heading, html("div", {}, third, legend));
}

/** @param {string} notes */
function makeHelp(notes) {
  const rows = COMMANDS.map((command) => {
    const keys = keyNames(command).map((key) => html("kbd", {}, key));
    return html("tr", {}, html("td", {}, ...keys), html("td", {}, command.help));
  });
  const hint =
    "Keys act on the frame under the pointer. A right click opens a frame's menu. " +
    "The address keeps the view, and Back undoes a step.";
  const paragraphs = [hint, notes].filter(Boolean);
  return html(
    "div",
    { id: "help", class: "panel", role: "dialog", "aria-label": "Help", hidden: "" },
    html("table", {}, ...rows),
    ...paragraphs.map((text) => html("p", {}, text)),
  );
}

export class Page {
  /** @param {Captions} captions @param {(command: Command) => void} run */
  constructor(captions, run) {
    /** @param {Command} command @param {string} label */
    const makeButton = (command, label) => {
      const button = html("button", { title: `${command.help} (${keyNames(command)[0]})` }, label);
      button.addEventListener("click", (event) => {
        // After a click of the mouse, Enter should mean the frame again, and not this button.
        if (event.detail) this.scroller.focus();
        run(command);
      });
      return button;
    };
    this.buttons = new Map(
      COMMANDS.flatMap((c) => (c.button ? [[c, makeButton(c, c.button)]] : [])),
    );
    const items = COMMANDS.flatMap((c) => (c.menu ? [makeButton(c, c.menu)] : []));
    this.menu = html("div", { id: "menu", class: "panel", hidden: "" }, ...items);
    this.help = makeHelp(captions.notes);
    this.input = html("input", { id: "search", placeholder: "Search (/)", spellcheck: "false" });
    this.input.setAttribute("aria-label", "Search by regular expression");
    this.legend = html("div", { id: "legend" });
    this.cursor = svg("rect", { id: "cursor" });
    /** For the frames that have no element, and so no title, of their own. */
    this.tooltip = svg("title");
    this.canvas = svg("svg", { id: "canvas" });
    this.scroller = html("main", { tabindex: 0, "aria-label": "Frames" }, this.canvas);
    this.name = html("b");
    this.nameType = html("span");
    this.amounts = html("span");
    this.matched = html("div", { id: "matched", role: "status" });
    const tools = html("nav", {}, this.input, ...this.buttons.values());
    const details = html(
      "div",
      { id: "details", "aria-live": "polite" },
      html("div", {}, this.nameType, " ", this.name, " "),
      this.amounts,
    );
    this.app = html(
      "div",
      { id: "app" },
      makeHeader(captions, tools, this.legend),
      this.scroller,
      html("footer", {}, details, this.matched),
      this.menu,
      this.help,
    );
    this.element = svg("foreignObject", { width: "100%", height: "100%" }, this.app);
  }

  /** @param {import("./view.js").View} view */
  showState(view) {
    const { state } = view;
    for (const [command, button] of this.buttons) {
      button.disabled = command.applies?.(view) === false;
      if (command.isOn) button.setAttribute("aria-pressed", String(command.isOn(view)));
    }
    if (this.input.value !== state.search) this.input.value = state.search;
    this.input.setAttribute("aria-invalid", String(view.searchError !== ""));
    const removed = [
      state.hide.length ? `Hidden: ${state.hide.join(", ")}` : "",
      state.exclude.length ? `Excluded: ${state.exclude.join(", ")}` : "",
    ];
    this.matched.textContent = [view.describeMatches(), ...removed]
      .filter(Boolean)
      .join(" \u00b7 ");
  }

  /** @param {import("./paint.js").Painting} painting */
  showPainting(painting) {
    const { width, height, inverted } = painting.layout;
    setAttributes(this.canvas, { width, height, class: inverted ? "" : "rising" });
    this.canvas.replaceChildren(this.tooltip, painting.element, this.cursor);
    const keys = painting.legend().map(({ text, color, isGone }) => {
      const swatch = html("i", { class: isGone ? "gone" : "" });
      swatch.style.background = cssColor(color);
      return html("span", {}, swatch, text);
    });
    this.legend.replaceChildren(...keys);
  }

  /** @param {import("./view.js").View} view @param {number} frame */
  showDetails(view, frame) {
    const { style, colors, names, isDiff } = view.profile;
    const category = colors.categories[names.categories[view.tree.name[frame]]];
    const kind = frame && !isDiff ? ` \u00b7 ${category.name}` : "";
    this.nameType.textContent = style.nameType;
    this.name.textContent = view.nameOf(frame);
    this.amounts.textContent = `(${view.describe(frame)})${kind}`;
  }

  ask() {
    this.input.focus();
    this.input.select();
  }

  toggleHelp() {
    this.help.hidden = !this.help.hidden;
  }

  /** @param {number} x @param {number} y */
  openMenu(x, y) {
    const { menu, app } = this;
    menu.hidden = false;
    menu.style.left = `${Math.min(x, app.clientWidth - menu.offsetWidth)}px`;
    menu.style.top = `${Math.min(y, app.clientHeight - menu.offsetHeight)}px`;
  }

  /** Returns whether a panel was open. */
  closePanels() {
    const wasOpen = !this.menu.hidden || !this.help.hidden;
    this.menu.hidden = this.help.hidden = true;
    return wasOpen;
  }
}
