// Replaces the still picture by the viewer. If anything here fails, the picture stays.
import { decodeProfile } from "./decode.js";
import { listen } from "./input.js";
import { Viewer } from "./viewer.js";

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
  // Chromium would take Shift and a drag for moving the whole page.
  root.setAttribute("zoomAndPan", "disable");
  try {
    const profile = await decodeProfile(textOf("profile"));
    listen(new Viewer(profile, root, { title, subtitle, summary, notes }));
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
