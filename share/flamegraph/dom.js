// Making elements. Text only ever becomes text nodes and attribute values: nothing parses markup.

/**
 * @typedef {Record<string, string | number>} Attributes
 * @typedef {(Node | string)[]} Children
 */

/** @param {Element} element @param {Attributes} attributes */
export function setAttributes(element, attributes) {
  for (const name in attributes) element.setAttribute(name, String(attributes[name]));
}

/** @param {string} tag @param {Attributes} attributes @param {Children} children */
export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  setAttributes(element, attributes);
  element.append(...children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} attributes @param {Children} children
 */
export function html(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/1999/xhtml", tag);
  setAttributes(element, attributes);
  element.append(...children);
  return /** @type {HTMLElementTagNameMap[Tag]} */ (element);
}

/** @param {number} color 0xrrggbb */
export function cssColor(color) {
  return `rgb(${color >> 16},${(color >> 8) & 255},${color & 255})`;
}

/** Replaces a list of children, unless it reads the same, so that focus and selection stay.
 * @param {Element} element @param {Element[]} children */
export function updateChildren(element, children) {
  const isSame =
    children.length === element.children.length &&
    children.every((child, i) => child.isEqualNode(element.children[i]));
  if (!isSame) element.replaceChildren(...children);
}
