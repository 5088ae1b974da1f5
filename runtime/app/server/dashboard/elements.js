// The parts of every view. Text only ever enters the page as text nodes, never as markup.

const svgTags = new Set(["svg", "rect", "line", "polyline", "circle", "text", "title"]);

/** Makes an element. `tag` may end in classes ("p.faint"); attributes named on… are listeners. */
export function h(tag, attributes, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = svgTags.has(name) ? document.createElementNS("http://www.w3.org/2000/svg", name) : document.createElement(name);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes ?? {})) {
    if (key.startsWith("on")) element[key] = value;
    else if (value !== false && value != null) element.setAttribute(key, value);
  }
  element.append(...children.flat(Infinity).filter(child => child != null && child !== false));
  return element;
}

export const number = count => count.toLocaleString("en");

export const badge = state => h(`span.badge.${state}`, null, state.replace("_", " "));

export const card = (title, ...children) => h("section.card", null, h("h2", null, title), children);

export const empty = text => h("div.card.empty", null, text);

export function duration(milliseconds) {
  const seconds = Math.abs(milliseconds) / 1000;
  if (seconds < 90) return `${Math.round(seconds)} s`;
  if (seconds < 90 * 60) return `${Math.round(seconds / 60)} min`;
  if (seconds < 48 * 3600) return `${Math.round(seconds / 3600)} h`;
  return `${Math.round(seconds / 86400)} days`;
}

export function when(iso) {
  if (!iso) return h("span.faint", null, "never");
  const ahead = new Date(iso) - Date.now();
  const text = Math.abs(ahead) < 1000 ? "now" : ahead > 0 ? `in ${duration(ahead)}` : `${duration(ahead)} ago`;
  return h("time", { datetime: iso, title: new Date(iso).toLocaleString() }, text);
}

export function table(headings, rows, tag = "table") {
  return h("div.card.flush", null, h(tag, null,
    h("thead", null, h("tr", null, headings.map(heading => h("th", null, heading)))),
    h("tbody", null, rows.map(cells => h("tr", null, cells.map((cell, i) => h("td", { "data-label": headings[i] }, cell)))))));
}

/** Makes `old` like `fresh` with the fewest changes, so that focus, scrolling and selections outlast a refresh. */
export function patch(old, fresh) {
  const wanted = [...fresh.childNodes];
  wanted.forEach((child, i) => {
    const present = old.childNodes[i];
    if (!present) return old.append(child);
    if (present.nodeName !== child.nodeName) return present.replaceWith(child);
    if (child.nodeType === Node.TEXT_NODE) {
      if (present.data !== child.data) present.data = child.data;
      return;
    }
    for (const name of present.getAttributeNames()) if (!child.hasAttribute(name)) present.removeAttribute(name);
    for (const { name, value } of child.attributes) if (present.getAttribute(name) !== value) present.setAttribute(name, value);
    Object.assign(present, { onclick: child.onclick, onsubmit: child.onsubmit });
    patch(present, child);
  });
  while (old.childNodes.length > wanted.length) old.lastChild.remove();
}
