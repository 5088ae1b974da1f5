// Finds elements as a page's :all does: within shadow roots too, and with :contains and :text.

/** @type {WeakMap<Element, ShadowRoot>} closed ones too */
const shadowRoots = new WeakMap();
Element.prototype.attachShadow = new Proxy(Element.prototype.attachShadow, {
  apply(native, host, args) {
    const root = Reflect.apply(native, host, args);
    shadowRoots.set(host, root);
    watchGrowth(root);
    return root;
  },
});

/**
 * @param {Element} element
 * @returns {ShadowRoot | null}
 */
function shadowOf(element) {
  return shadowRoots.get(element) ?? element.shadowRoot;
}

/**
 * @param {Node} node
 * @returns {Element | null} its parent, or its host
 */
function parentOf(node) {
  return node.parentElement ?? node.parentNode?.host ?? null;
}

/**
 * @param {ParentNode} root
 * @returns {Element[]} all those below it in the order of the document, a shadow root's after their host
 */
function elementsIn(root, found = []) {
  for (const element of root.querySelectorAll("*")) {
    found.push(element);
    if (shadowOf(element)) elementsIn(shadowOf(element), found);
  }
  return found;
}

/**
 * @param {string} css
 * @param {string} separator one character
 * @returns {string[]} the parts between the separators that are outside of brackets and quotes
 */
function splitSelector(css, separator) {
  const parts = [""];
  let depth = 0;
  for (const [token] of css.matchAll(/\\.|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|./gs)) {
    depth += "([".includes(token) - ")]".includes(token);
    if (token == separator && depth == 0) parts.push("");
    else parts[parts.length - 1] += token;
  }
  return parts.filter((part) => part.trim());
}

/**
 * @param {Element} element
 * @param {string[]} steps a selector, split at its spaces
 * @returns {boolean} whether it matches, where a space may lead into a shadow root
 */
function matchesAcrossRoots(element, steps) {
  if (element.matches(steps.join(" "))) return true;
  const host = element.getRootNode().host;
  for (let cut = 1; host && cut < steps.length; cut++) {
    if (/[>+~]$/.test(steps[cut - 1]) || /^[>+~]/.test(steps[cut]) || !element.matches(steps.slice(cut).join(" "))) continue;
    for (let outer = host; outer; outer = parentOf(outer)) if (matchesAcrossRoots(outer, steps.slice(0, cut))) return true;
  }
  return false;
}

const ownSyntax = /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|:(contains|text)\(\s*(?:"((?:\\.|[^"\\])*)"|'((?:\\.|[^'\\])*)'|([^)]*?))\s*\)|=\s*([^\s"'\]]+)\s*\]/gis;

/**
 * @param {string} css
 * @returns {Element[]} the matches
 */
function findAll(css) {
  const elements = elementsIn(document);
  /** @type {[Element, string][]} the attributes that stand for tests of text meanwhile */
  const marks = [];
  const native = css.replace(ownSyntax, (whole, test, doubleQuoted, singleQuoted, bare, unquotedValue, offset) => {
    if (!test) return unquotedValue ? `="${unquotedValue}"]` : whole;
    const wanted = (doubleQuoted ?? singleQuoted ?? bare).replace(/\\(.)/gs, "$1").toLowerCase();
    const mark = "data-scrape-" + offset;
    for (const element of elements) {
      if (element.matches("script, style")) continue;
      const text = element.textContent.replace(/\s+/g, " ").trim().toLowerCase();
      if (test.toLowerCase() == "text" ? text == wanted : text.includes(wanted)) marks.push([element, mark]);
    }
    return `[${mark}]`;
  });
  for (const [element, mark] of marks) element.setAttribute(mark, "");
  try {
    const inDocument = new Set(document.querySelectorAll(native));
    const choices = splitSelector(native, ",").map((choice) => splitSelector(choice, " "));
    return elements.filter((element) =>
      inDocument.has(element) || (element.getRootNode() != document && choices.some((steps) => matchesAcrossRoots(element, steps))));
  } catch {
    throw new Error(`the browser does not take the selector ${JSON.stringify(css)}`);
  } finally {
    for (const [element, mark] of marks) element.removeAttribute(mark);
  }
}

/**
 * @param {string} css
 * @returns {boolean}
 */
probe.exists = (css) => findAll(css).length > 0;

/**
 * @param {string} css
 * @returns {Element | undefined} the first frame that matches
 */
probe.frame = (css) => {
  const matches = findAll(css);
  const frame = matches.find((element) => element.matches("iframe, frame"));
  if (!frame && matches.length > 0) throw new Error(`${JSON.stringify(css)} is a ${matches[0].localName} and no frame`);
  return frame;
};

/**
 * @param {string} css
 * @returns {{ x: number, y: number }} where a frame's viewport begins in this one
 */
probe.frameCorner = (css) => {
  const frame = probe.frame(css);
  const { left, top } = frame.getBoundingClientRect();
  const style = getComputedStyle(frame);
  return { x: left + frame.clientLeft + parseFloat(style.paddingLeft), y: top + frame.clientTop + parseFloat(style.paddingTop) };
};
