// Reports what a window's document does to localStorage and sessionStorage. A frame's storage is not kept.

const report = window.__scrapeReport;
delete window.__scrapeReport;
const { stringify } = JSON;
let isSeeding = false;

/** @returns {Record<string, Storage>} the areas by the prefix of their keys, or none where the document may not store */
function areas() {
  try {
    return window == top && location.protocol.startsWith("http") ? { "local:": localStorage, "session:": sessionStorage } : {};
  } catch {
    return {};
  }
}

/** @returns {Map<string, string>} */
function readStorage() {
  const items = new Map();
  for (const [prefix, area] of Object.entries(areas())) {
    for (let i = 0; i < area.length; i++) items.set(prefix + area.key(i), area.getItem(area.key(i)));
  }
  return items;
}

let reported = readStorage();

/** Sends the changes since the last report. */
function reportStorage() {
  const items = readStorage();
  const changes = [];
  for (const key of reported.keys()) if (!items.has(key)) changes.push([key, null]);
  for (const [key, value] of items) if (reported.get(key) !== value) changes.push([key, value]);
  reported = items;
  if (changes.length > 0) report(stringify({ origin: location.origin, changes: Object.fromEntries(changes) }));
}
// The second catches what is stored after a script has set the location.
addEventListener("beforeunload", reportStorage);
addEventListener("beforeunload", () => setTimeout(reportStorage));
addEventListener("pagehide", reportStorage);

/**
 * Makes changes that are not the page's own, and loads the page that this document stands in for.
 * @param {Record<string, string | null>} changes
 */
probe.seed = (changes) => {
  isSeeding = true;
  for (const [name, value] of Object.entries(changes)) {
    const prefix = name.slice(0, name.indexOf(":") + 1);
    try {
      if (value === null) areas()[prefix].removeItem(name.slice(prefix.length));
      else areas()[prefix].setItem(name.slice(prefix.length), value);
    } catch {
      // Several tabs' items together may exceed the quota.
    }
  }
  reported = readStorage();
  location.reload();
};

/** @returns {string} the frame's URL, once its storage has been reported */
probe.locate = () => {
  reportStorage();
  return location.href;
};
