// Scrolls a page and its panes.

/** How much of a screen one move takes, so that what lies on the edge is seen whole. */
const screenShare = 0.85;

/** @returns {Element} the one that scrolls the viewport */
function viewport() {
  return document.scrollingElement ?? document.documentElement;
}

/**
 * @param {Element} scroller
 * @returns {number} the height of one screen of it
 */
function screenOf(scroller) {
  return scroller == viewport() ? innerHeight : Math.min(scroller.clientHeight, innerHeight);
}

/**
 * @param {Element} scroller
 * @returns {number} its greatest scrollTop
 */
function endOf(scroller) {
  return scroller.scrollHeight - (scroller == viewport() ? innerHeight : scroller.clientHeight);
}

/**
 * @param {Element} element
 * @returns {boolean} whether a user could scroll it
 */
function isPane(element) {
  return element != viewport() && element.clientHeight > 0 && endOf(element) > 1 && /auto|scroll/.test(getComputedStyle(element).overflowY);
}

/**
 * @param {string} css
 * @returns {Element} what scrolls that element; for "", the viewport, or the largest pane of a page that fits into it
 */
function scrollerOf(css) {
  const largest = (/** @type {ParentNode} */ root) =>
    elementsIn(root).filter(isPane).sort((a, b) => b.clientWidth * b.clientHeight - a.clientWidth * a.clientHeight)[0];
  if (!css) return (endOf(viewport()) <= 1 && largest(document)) || viewport();
  const matches = findAll(css);
  const element = matches.find(boxOf) ?? matches[0];
  if (!element || element == document.body) return element && isPane(element) ? element : viewport();
  let around = element;
  while (around && !isPane(around)) around = parentOf(around);
  return around == element ? element : (largest(element) ?? around ?? viewport());
}

/**
 * @param {Element} scroller
 * @param {number} limit the scrollTop not to pass
 * @returns {boolean} whether it has moved
 */
function moveDown(scroller, limit) {
  const from = scroller.scrollTop;
  if (scroller != viewport()) scroller.scrollIntoView({ block: "nearest", behavior: "instant" }); // lazy parts load only in view
  scroller.scrollTo({ top: Math.max(from, Math.min(from + screenOf(scroller) * screenShare, limit)), behavior: "instant" });
  return scroller.scrollTop > from;
}

/**
 * @param {Element} scroller
 * @returns {string} a text that changes when more has come
 */
function extentOf(scroller) {
  return `${scroller.scrollHeight} ${scroller.getElementsByTagName("*").length}`;
}

/**
 * Tells a scroller's listeners of its position, since one that cannot move sends no event.
 * @param {Element} scroller
 */
function nudge(scroller) {
  (scroller == viewport() ? document : scroller).dispatchEvent(new Event("scroll", { bubbles: scroller == viewport() }));
}

/**
 * @param {string} css
 * @param {boolean} moves false only measures
 * @returns {{ hasMoved: boolean, extent: string, x: number, y: number }}
 */
probe.scroll = (css, moves) => {
  probe.beginInput();
  const scroller = scrollerOf(css);
  const hasMoved = moves && moveDown(scroller, Infinity);
  if (moves && !hasMoved) nudge(scroller);
  const { x, y } = scroller == viewport() ? { x: innerWidth / 2, y: innerHeight / 2 } : reach(scroller);
  return { hasMoved, extent: extentOf(scroller), x, y };
};

/** @type {{ scroller: Element, limit: number }[]} what the present round of the step scroll has yet to take to its end */
let round = [];
/** @type {WeakMap<Element, string>} each scroller's extent when its last round began */
const extents = new WeakMap();

/** @returns {{ hasMore: boolean, url: string }} whether anything has grown since the last round began */
probe.beginRound = () => {
  const isList = (/** @type {Element} */ pane) => isPane(pane) && pane.childElementCount > 0 && !pane.matches("select");
  const scrollers = [viewport(), ...elementsIn(document).filter(isList)];
  const hasMore = scrollers.some((scroller) => scroller.scrollTop < endOf(scroller) - 1 && extents.get(scroller) != extentOf(scroller)) ||
    (endOf(viewport()) <= 1 && scrollers.length == 1 && extents.get(viewport()) != extentOf(viewport()));
  for (const scroller of scrollers) extents.set(scroller, extentOf(scroller));
  round = scrollers.map((scroller) => ({ scroller, limit: endOf(scroller) }));
  return { hasMore, url: location.href };
};

/** @returns {boolean} whether the round goes on */
probe.nextScreen = () => {
  probe.beginInput();
  for (; round.length > 0; round.shift()) {
    const { scroller, limit } = round[0];
    noteRows(scroller);
    if (moveDown(scroller, limit)) return true;
    if (scroller.scrollTop >= endOf(scroller) - 1) nudge(scroller);
  }
  return false;
};
