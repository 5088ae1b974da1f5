// Reads a page: its markup, its measures, and the values and files that its scripts make.

/**
 * @param {Element} element
 * @returns {string} its markup, with its shadow roots as templates, its fields as they are now, and no <noscript> and no password
 */
function markupOf(element) {
  const elements = [element, ...elementsIn(element), ...(shadowOf(element) ? elementsIn(shadowOf(element)) : [])];
  // The browser shows no <noscript>, and a parser with scripting off would.
  for (const each of elements) if (each.localName == "noscript") each.replaceChildren();
  const undos = elements.map(reflectState).filter(Boolean);
  const inner = element.getHTML({ shadowRoots: elements.map(shadowOf).filter(Boolean) });
  for (const undo of undos) undo.markup();
  for (const undo of undos) undo.state();
  const shell = inertDocument().importNode(element, false).outerHTML;
  const end = shell.lastIndexOf("</");
  return (shell.endsWith(`</${element.localName}>`) ? shell.slice(0, end) + inner + shell.slice(end) : shell).toWellFormed();
}

/**
 * Writes a field's state into its markup. A password is taken out, since some frameworks copy it there.
 * @param {Element} field any element
 * @returns {{ markup: () => void, state: () => void } | undefined} the two steps that undo that
 */
function reflectState(field) {
  let [state, initial] = ["value", "defaultValue"];
  if (field instanceof HTMLOptionElement) [state, initial] = ["selected", "defaultSelected"];
  else if (field.matches("input[type=checkbox], input[type=radio]")) [state, initial] = ["checked", "defaultChecked"];
  else if (!field.matches("textarea, input:not([type=file])")) return undefined;
  const [present, written] = [field[state], field[initial]];
  const shown = field.type == "password" ? "" : present;
  if (shown === written) return undefined;
  field[initial] = shown;
  return {
    markup: () => (written === "" && field.localName == "input" ? field.removeAttribute("value") : (field[initial] = written)),
    state: () => field[state] === present || (field[state] = present),
  };
}

/** @type {Document | undefined} */
let inert;

/** @returns {Document} one in which a copy of an element runs no code and loads nothing */
function inertDocument() {
  return (inert ??= document.implementation.createHTMLDocument());
}

/** @returns {string} */
probe.markup = () => (document.compatMode == "CSS1Compat" ? "<!DOCTYPE html>" : "") + (document.documentElement ? markupOf(document.documentElement) : "");

/** @returns {{ url: string, html: string }} the page, with the rows that scrolling has passed. It is left unusable. */
probe.finish = () => {
  const fillIn = restoreRows();
  return { url: probe.locate(), html: fillIn(probe.markup()) };
};

/** Has the images load that would wait until they are in view. */
probe.loadPictures = () => {
  for (const element of elementsIn(document)) if (element.matches("img[loading=lazy]")) element.loading = "eager";
};

/**
 * @param {string} css "" for the whole page
 * @returns {{ x: number, y: number, width: number, height: number } | undefined} its place in the viewport
 */
probe.area = (css) => {
  const { scrollWidth, scrollHeight } = document.scrollingElement ?? document.documentElement;
  if (!css) return { x: -scrollX, y: -scrollY, width: Math.max(scrollWidth, innerWidth), height: Math.max(scrollHeight, innerHeight) };
  const element = findAll(css).find(boxOf);
  element?.scrollIntoView({ block: "nearest", behavior: "instant" });
  return element?.getBoundingClientRect().toJSON();
};

/** @returns {{ x: number, y: number }} */
probe.scrolled = () => ({ x: scrollX, y: scrollY });

/**
 * @param {unknown} value what eval has given
 * @param {unknown[]} args for it, if it is a function
 * @returns {Promise<unknown>} the same as JSON would have it, with an element as its markup
 */
probe.valueOf = async (value, args = []) => {
  const result = typeof value == "function" ? await value(...args) : value;
  const text = stringify(result, (_, each) => {
    if (each instanceof Element) return each.outerHTML;
    if (each instanceof Map) return Object.fromEntries(each);
    if (each instanceof Set || each instanceof NodeList || each instanceof HTMLCollection) return [...each];
    return typeof each == "bigint" ? String(each) : each;
  });
  return text === undefined ? undefined : JSON.parse(text);
};

/** @type {Map<string, Blob>} the latest that have been given a URL. A page revokes that as soon as it has clicked it. */
const blobs = new Map();
const nativeFetch = fetch;
URL.createObjectURL = new Proxy(URL.createObjectURL, {
  apply(native, self, args) {
    const url = Reflect.apply(native, self, args);
    blobs.set(url, args[0]);
    if (blobs.size > 16) blobs.delete(blobs.keys().next().value);
    return url;
  },
});

/**
 * @param {string} url a blob: or data: one
 * @returns {Promise<string>} its contents in base64
 */
probe.readFile = async (url) => {
  const reader = new FileReader();
  reader.readAsDataURL(new Blob([blobs.get(url) ?? (await (await nativeFetch(url)).blob())]));
  await new Promise((resolve, reject) => Object.assign(reader, { onload: resolve, onerror: reject }));
  return reader.result.split(",")[1] ?? "";
};
