// Views build fresh elements from each profile, and `show` carries the differences over to the page,
// so that focus, scrolling and selected text outlast a refresh. Strings only ever become text nodes.

const SVG = "http://www.w3.org/2000/svg";
const SHAPES = new Set(["svg", "path", "rect", "line", "title"]);

export const byId = (id) => document.getElementById(id);

/** Makes an element from "tag.class.class". What is false or null is left out. */
export function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = SHAPES.has(tag) ? document.createElementNS(SVG, tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (isPresent(value)) set(element, name, value);
  }
  element.classList.add(...classes.filter(Boolean));
  element.append(...present(children));
  return element;
}

const isPresent = (value) => value !== false && value !== null && value !== undefined;
const present = (children) => children.flat(Infinity).filter(isPresent);

function set(element, name, value) {
  if (name === "style") element.style.cssText = value; // the content policy forbids the attribute
  else element.setAttribute(name, value);
}

/** Makes a parent's children like these. An element with an id is only ever patched into its like. */
export function show(parent, ...children) {
  const wanted = present(children);
  const ids = new Set(wanted.map((node) => node.id));
  for (const old of [...parent.children]) {
    if (old.id && !ids.has(old.id)) old.remove();
  }
  let old = parent.firstChild;
  for (const node of wanted) {
    if (old?.nodeName === node.nodeName && old.id === node.id) {
      patch(old, node);
      old = old.nextSibling;
    } else {
      parent.insertBefore(node, old);
    }
  }
  while (old) {
    const next = old.nextSibling;
    old.remove();
    old = next;
  }
}

function patch(old, node) {
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== node.data) old.data = node.data;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!node.hasAttribute(name) && name !== "open") old.removeAttribute(name); // the viewer opens <details>
  }
  for (const { name, value } of node.attributes) {
    if (old.getAttribute(name) !== value) set(old, name, value);
  }
  show(old, [...node.childNodes]);
}
