// Keeps the rows of a virtual list, which exist only while they are in view. Before each move of the step scroll it
// notes the rows on the screen with their places, and at the end it puts back those that are gone.

/**
 * @typedef {object} Row
 * @property {Element | null} element null once that has been reused for another row
 * @property {string} text
 * @property {string} html
 * @property {number} x
 * @property {number} y its place in the scroller's contents
 * @property {number} height
 */
/** @typedef {{ scroller: Element, parent: Element, rows: Row[] }} List */

/** @type {Map<Element, Map<string, List>>} for each scroller, its lists by their parent's path */
const lists = new Map();
/** @type {WeakMap<Element, Row>} */
const rowOf = new WeakMap();

/**
 * @param {Element} scroller
 * @returns {number} where its contents begin in the viewport
 */
function originOf(scroller) {
  return (scroller == viewport() ? 0 : scroller.getBoundingClientRect().top) - scroller.scrollTop;
}

/**
 * Notes a row. It is the same as an earlier one if it has its element and text, or its place.
 * @param {List} list
 * @param {Element} element
 * @param {DOMRect} box
 * @returns {Row}
 */
function noteRow(list, element, box) {
  const text = element.textContent + (shadowOf(element)?.textContent ?? "") + (element.querySelector("a[href], img[src]")?.outerHTML.slice(0, 200) ?? "");
  const seen = { element, text, x: box.left, y: box.top - originOf(list.scroller), height: box.height };
  const known = rowOf.get(element);
  const isNear = (/** @type {Row} */ row, /** @type {number} */ reach) => Math.abs(row.x - seen.x) < 2 && Math.abs(row.y - seen.y) < reach;
  const isGone = (/** @type {Row} */ row) => !row.element?.isConnected || row.element == element || row.text != text;
  let row = known?.element == element && known.text == text ? known : undefined;
  const neighbours = list.rows.slice(-1000);
  row ??= neighbours.findLast((each) => each.text == text && isNear(each, seen.height / 2 + 1) && (isGone(each) || each.element != element));
  row ??= neighbours.findLast((each) => isNear(each, Math.min(seen.height, each.height) / 2) && (each.element == element || !each.element?.isConnected));
  if (known && known != row && known.element == element) known.element = null;
  if (!row) list.rows.push((row = /** @type {Row} */ ({})));
  rowOf.set(element, row);
  return Object.assign(row, seen, { html: markupOf(element) });
}

/**
 * Notes the rows on a scroller's screen: the outermost elements that are smaller than that.
 * @param {Element} scroller
 */
function noteRows(scroller) {
  if (!lists.has(scroller)) lists.set(scroller, new Map());
  const known = lists.get(scroller);
  const from = scroller.scrollTop;
  const to = from + (scroller == viewport() ? innerHeight : scroller.clientHeight);
  const origin = originOf(scroller);
  const seen = new Set();
  const visit = (/** @type {Element} */ parent, /** @type {string} */ path) => {
    const counts = new Map();
    for (const element of (shadowOf(parent) ?? parent).children) {
      const box = element.getBoundingClientRect();
      const kind = element.localName + "#" + element.id;
      counts.set(kind, (counts.get(kind) ?? 0) + 1);
      const ownPath = `${path}/${kind} ${counts.get(kind)}`;
      if (box.height > 0 && (box.bottom - origin <= from || box.top - origin >= to)) continue;
      const isWrapper = box.height == 0 || box.height >= (to - from) * screenShare || known.get(ownPath)?.parent == element;
      if (isPane(element) || /fixed|sticky/.test(getComputedStyle(element).position)) continue;
      if (isWrapper && !(rowOf.has(element) && !known.has(ownPath))) {
        visit(element, ownPath);
      } else if (box.height > 0 && (element.childElementCount > 0 || element.textContent.trim() || shadowOf(element))) {
        if (!known.has(path)) known.set(path, { scroller, parent, rows: [] });
        seen.add(noteRow(Object.assign(known.get(path), { parent }), element, box));
      }
    }
  };
  if (scroller == viewport() ? document.body : scroller.isConnected) visit(scroller == viewport() ? document.body : scroller, "");
  // What has vanished in full view, as a spinner does, was not lost by scrolling.
  for (const list of known.values()) list.rows = list.rows.filter((row) => seen.has(row) || row.y < from || row.y + row.height > to || row.element?.isConnected);
}

/**
 * Puts a mark in place of the rows of each list that has lost some.
 * @returns {(html: string) => string} a function that replaces the marks in the page's markup by all the rows
 */
function restoreRows() {
  const isLost = (/** @type {Row} */ row) => !row.element?.isConnected;
  const restored = [];
  const all = [...lists.values()].flatMap((known) => [...known.values()]).filter((list) => list.parent.isConnected);
  for (const list of all) {
    for (const element of (shadowOf(list.parent) ?? list.parent).children) {
      const box = element.getBoundingClientRect();
      if (box.height > 0 && (rowOf.has(element) || list.rows.some((row) => isLost(row) && row.html.startsWith("<" + element.localName) && element.textContent.trim()))) noteRow(list, element, box);
    }
  }
  for (const list of all.filter((each) => each.rows.some(isLost))) {
    const present = list.rows.filter((row) => !isLost(row)).map((row) => row.element);
    const mark = document.createComment(`scrape rows ${restored.length}`);
    if (present.length > 0) present[0].before(mark);
    else (shadowOf(list.parent) ?? list.parent).append(mark);
    for (const element of present) element.remove();
    restored.push(list.rows.sort((a, b) => Math.round(a.y - b.y) || a.x - b.x).map((row) => row.html).join(""));
  }
  return (html) => (restored.length > 0 ? html.replace(/<!--scrape rows (\d+)-->/g, (mark, number) => restored[number] ?? mark) : html);
}
