// Replaces the still picture by the viewer, and connects that to the pointer and the keyboard.
// If anything here fails, the picture stays.
import { COMMANDS } from "./commands.js";
import { decodeProfile } from "./decode.js";
import { Viewer } from "./viewer.js";

/** @param {Viewer} viewer @param {MouseEvent} event */
function frameUnder({ painting, page }, event) {
  for (const target of event.composedPath()) {
    if (painting.frames.has(target)) return painting.frames.get(target);
  }
  const { left, top } = page.canvas.getBoundingClientRect();
  return painting.layout.frameAt(event.clientX - left, event.clientY - top);
}

/** @param {Viewer} viewer */
function listenToPointer(viewer) {
  const { canvas, menu, scroller } = viewer.page;
  canvas.addEventListener("mousemove", (event) => {
    const frame = frameUnder(viewer, event);
    if (menu.hidden && frame !== viewer.current) viewer.select(frame);
  });
  canvas.addEventListener("click", (event) => {
    const frame = frameUnder(viewer, event);
    const isLink = /** @type {Element} */ (event.target).closest("a") !== null;
    if (isLink && !event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    scroller.focus();
    if (!viewer.page.closePanels() && frame !== undefined) viewer.zoomTo(frame);
  });
  canvas.addEventListener("contextmenu", (event) => {
    const frame = frameUnder(viewer, event);
    if (frame === undefined || event.shiftKey) return;
    event.preventDefault();
    viewer.select(frame);
    viewer.page.openMenu(event.clientX, event.clientY);
  });
}

/** @param {Viewer} viewer */
function listenToKeys(viewer) {
  const { input, scroller } = viewer.page;
  input.addEventListener("input", () => viewer.change({ search: input.value }, true));
  addEventListener("keydown", (event) => {
    const key = (event.ctrlKey || event.metaKey ? "Ctrl+" : "") + event.key;
    const isTyping = event.target === input && !/^(Ctrl\+|F3|Escape)/.test(key);
    const isPressing = event.target instanceof HTMLButtonElement && key === "Enter";
    const command = COMMANDS.find(({ keys }) => keys.includes(key));
    if (isTyping && key === "Enter") scroller.focus();
    if (!command || isTyping || isPressing || event.altKey) return;
    event.preventDefault();
    viewer.run(command);
  });
}

/** @param {Viewer} viewer */
function listenToWindow(viewer) {
  addEventListener("popstate", () => viewer.restore());
  addEventListener("resize", () => viewer.redraw());
}

/** @param {Element} root @param {Element} picture */
async function start(root, picture) {
  /** @param {string} id */
  const textOf = (id) => picture.querySelector(`#${id}`)?.textContent ?? "";
  const [title, subtitle, summary, notes] = ["title", "subtitle", "summary", "notes"].map(textOf);
  const viewBox = root.getAttribute("viewBox") ?? "";
  // The parser goes on filling the picture, which costs far less outside the document.
  picture.remove();
  root.removeAttribute("viewBox");
  root.classList.add("live");
  try {
    const profile = await decodeProfile(textOf("profile"));
    const viewer = new Viewer(profile, root, { title, subtitle, summary, notes });
    listenToPointer(viewer);
    listenToKeys(viewer);
    listenToWindow(viewer);
  } catch (error) {
    root.classList.remove("live");
    root.setAttribute("viewBox", viewBox);
    root.querySelector("foreignObject")?.remove();
    root.append(picture);
    throw error;
  }
}

// Pasted into another page, the picture must not take over the window.
const stillPicture = document.querySelector("svg:root > #picture");
if (stillPicture) start(document.documentElement, stillPicture);
