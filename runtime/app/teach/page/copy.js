// The frame with the copy of a site's page, whose parts the server has numbered.

export const frame = /** @type {HTMLIFrameElement} */ (document.getElementById("copy"));

const tones = ["#2563eb", "#16a34a", "#d97706", "#9333ea", "#0891b2", "#db2777", "#65a30d", "#ea580c", "#4f46e5", "#0d9488", "#a16207"];

/**
 * @param {number} i
 * @returns {string} the colour of the i-th field or type
 */
export const tone = i => tones[i % tones.length];

/** @returns {Document} */
export const copy = () => /** @type {Document} */ (frame.contentDocument);

/**
 * @param {number} number
 * @returns {string} the selector of a part
 */
export const numbered = number => `[data-scrape-n="${number}"]`;

/**
 * @param {number} number
 * @returns {Element | null}
 */
export const partAt = number => copy().querySelector(numbered(number));

/** @returns {Element[]} the parts that can be seen */
export const visibleParts = () => [...copy().querySelectorAll("body [data-scrape-n]")].filter(part => part.checkVisibility());

/**
 * @param {EventTarget | null | undefined} target an element of the copy
 * @returns {number | undefined} the number of the part that it is or lies in
 */
export function numberOf(target) {
  const part = /** @type {Element | null | undefined} */ (target)?.closest?.("[data-scrape-n]");
  return part ? Number(part.getAttribute("data-scrape-n")) : undefined;
}

/** @type {WeakMap<Document, HTMLStyleElement>} */
const sheets = new WeakMap();

/**
 * Replaces the style that shows what is marked, so that the site's elements stay as they are.
 * @param {string[]} rules
 */
export function paint(rules) {
  const sheet = sheets.get(copy()) ?? copy().createElement("style");
  sheets.set(copy(), sheet);
  sheet.textContent = rules.join("\n").replaceAll(";", " !important;");
  copy().documentElement?.append(sheet);
}

/**
 * @param {string[]} selectors
 * @param {string} declarations each ends in a semicolon
 * @returns {string[]} a rule for each, since a browser limits the selectors of one
 */
export const rules = (selectors, declarations) => selectors.map(selector => `${selector} { ${declarations} }`);
