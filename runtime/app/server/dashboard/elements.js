// The parts of every view. Text only ever enters the page as text nodes, never as markup.

const svgTags = new Set(["svg", "rect", "line", "polyline", "circle", "text", "title"]);

/**
 * Makes an element.
 * @param {string} tag may end in classes ("p.faint")
 * @param {Record<string, unknown> | null} [attributes] those named on… are listeners
 * @param {...unknown} children nodes and texts, in lists of any depth; null and false are left out
 * @returns {Element}
 */
export function h(tag, attributes, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = svgTags.has(name) ? document.createElementNS("http://www.w3.org/2000/svg", name) : document.createElement(name);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes ?? {})) {
    if (key.startsWith("on")) Object.assign(element, { [key]: value });
    else if (value !== false && value != null) element.setAttribute(key, String(value));
  }
  element.append(.../** @type {(Node | string)[]} */ (children.flat(Infinity).filter(child => child != null && child !== false)));
  return element;
}

/** @param {number} count */
export const number = count => count.toLocaleString("en");

/** @param {string} state */
export const badge = state => h(`span.badge.${state}`, null, state.replace("_", " "));

/** @type {(title: string, ...children: unknown[]) => Element} */
export const card = (title, ...children) => h("section.card", null, h("h2", null, title), children);

/** @param {string} text */
export const empty = text => h("div.card.empty", null, text);

/** @param {number} milliseconds */
export function duration(milliseconds) {
  const seconds = Math.abs(milliseconds) / 1000;
  if (seconds < 90) return `${Math.round(seconds)} s`;
  if (seconds < 90 * 60) return `${Math.round(seconds / 60)} min`;
  if (seconds < 48 * 3600) return `${Math.round(seconds / 3600)} h`;
  return `${Math.round(seconds / 86400)} days`;
}

/** @param {string} [iso] */
export function when(iso) {
  if (!iso) return h("span.faint", null, "never");
  const ahead = new Date(iso).getTime() - Date.now();
  const text = Math.abs(ahead) < 1000 ? "now" : ahead > 0 ? `in ${duration(ahead)}` : `${duration(ahead)} ago`;
  return h("time", { datetime: iso, title: new Date(iso).toLocaleString() }, text);
}

/**
 * @param {string[]} headings
 * @param {Array<Array<*>>} rows the children of each cell
 * @param {{ tag?: string, keys?: string[] }} options keys identify the rows for patch
 * @returns {Element}
 */
export function table(headings, rows, { tag = "table", keys = [] } = {}) {
  return h("div.card.flush", { "data-key": "table" }, h(tag, null,
    h("thead", null, h("tr", null, headings.map(heading => h("th", null, heading)))),
    h("tbody", null, rows.map((cells, row) => h("tr", { "data-key": keys[row] }, cells.map((cell, i) => h("td", { "data-label": headings[i] }, cell)))))));
}

/**
 * Makes `old` like `fresh` with the fewest changes, so that focus, scrolling and selections outlast a refresh. An
 * element with a data-key stays that very element, wherever its siblings come and go.
 * @param {Element} old
 * @param {Element} fresh
 */
export function patch(old, fresh) {
  const kindOf = (/** @type {Node} */ node) => `${node.nodeName} ${node instanceof Element ? node.getAttribute("data-key") : ""}`;
  const spare = new Map();
  for (const node of old.childNodes) spare.get(kindOf(node))?.push(node) ?? spare.set(kindOf(node), [node]);
  const pairs = [...fresh.childNodes].map(child => [child, spare.get(kindOf(child))?.shift()]);
  for (const unwanted of [...spare.values()].flat()) unwanted.remove();
  pairs.forEach(([child, present], i) => {
    if (old.childNodes[i] !== (present ?? child)) old.insertBefore(present ?? child, old.childNodes[i] ?? null);
    if (!present) return;
    if (child.nodeType === Node.TEXT_NODE) {
      if (present.data !== child.data) present.data = child.data;
      return;
    }
    for (const name of present.getAttributeNames()) if (!child.hasAttribute(name)) present.removeAttribute(name);
    for (const { name, value } of child.attributes) if (present.getAttribute(name) !== value) present.setAttribute(name, value);
    Object.assign(present, { onclick: child.onclick, onsubmit: child.onsubmit, oninput: child.oninput });
    patch(present, child);
  });
}
