// The frame of both views: the pages, undo and saving.

import { h, patch } from "/assets/elements.js";
import { api } from "./api.js";
import { copy, frame } from "./copy.js";
import { EntitiesView } from "./entities.js";
import { ScraperView } from "./scraper.js";

/** @import { Host, Page, State } from "./api.js" */

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
const byId = id => /** @type {HTMLElement} */ (document.getElementById(id));

let shown = 0;
let state = /** @type {State} */ (await api("0/state"));
let isSaving = false;
/** Counts the requests for the state, of which only the last is drawn. */
let refreshes = 0;

/**
 * @param {string} text "" hides the notice
 * @param {boolean} [isGood]
 */
function tell(text, isGood = false) {
  Object.assign(byId("notice"), { textContent: text, hidden: !text, className: isGood ? "good" : "" });
}

/**
 * @template T
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<T | undefined>} undefined after a refusal, which is shown
 */
const attempt = (path, body) => api(path, body).catch(error => void tell(error.message));

/** @type {Host} */
const host = {
  send(action, body) {
    tell("");
    return attempt(`${shown}/${action}`, body);
  },
  async change(action, body) {
    const isTaken = (await host.send(action, body)) !== undefined;
    await refresh();
    return isTaken;
  },
  show(page) {
    shown = page;
    view.reset();
    frame.contentWindow?.location.replace(`/copy/${page}`);
    refresh();
  },
  draw() {
    const { panel, results } = view.render(state, shown);
    for (const [id, children] of Object.entries({ header: header(), pages: pages(), panel, results })) patch(byId(id), h("div", null, children));
  },
};

const view = "script" in state.lesson ? new ScraperView(host) : new EntitiesView(host);

async function refresh() {
  const turn = ++refreshes;
  const fresh = /** @type {State | undefined} */ (await attempt(`${shown}/state`));
  if (!fresh || turn !== refreshes) return;
  state = fresh;
  host.draw();
  if (state.loading) setTimeout(() => turn === refreshes && refresh(), 200);
}

/** @param {boolean} mayReplace */
async function save(mayReplace) {
  if (isSaving) return;
  isSaving = true;
  host.draw();
  const result = /** @type {{ message: string, good: boolean, conflicts: string[] | null } | undefined} */ (await attempt(mayReplace ? "save?replace" : "save", {}));
  isSaving = false;
  await refresh();
  if (result?.conflicts) askToReplace(result.conflicts);
  else if (result) tell(result.message, result.good);
}

/** @param {string[]} files */
function askToReplace(files) {
  const dialog = /** @type {HTMLDialogElement} */ (byId("dialog"));
  dialog.replaceChildren(h("h2", null, "Replace what is there?"),
    h("p.long", null, `${files.join(", ")} was written or edited elsewhere. Saving would lose those contents.`),
    h("form.row", { method: "dialog" }, h("button.end", null, "Keep it"), h("button.primary", { id: "replace", onclick: () => void save(true) }, "Replace it")));
  dialog.showModal();
}

/** @returns {Element[]} */
function header() {
  /** @type {(action: "undo" | "redo", label: string, keys: string) => Element} */
  const step = (action, label, keys) => h("button", { id: action, title: keys, disabled: !state.lesson[action], onclick: () => host.change(action, {}) }, label);
  return [
    h("span.brand", null, h("img", { src: "/assets/icon.svg", alt: "", width: 22, height: 22 }), "scrape"),
    h("span.name", null, state.lesson.file),
    h(state.saved ? "span.badge.ok" : "span.badge", null, state.saved ? "saved" : "not saved"),
    h("div.row.end", null, step("undo", "Undo", "Ctrl+Z"), step("redo", "Redo", "Ctrl+Shift+Z"),
      h("button.primary", { id: "save", title: "Ctrl+S", disabled: isSaving, onclick: () => save(false) }, isSaving ? "Saving…" : "Save")),
  ];
}

/** @returns {Element[]} the tabs, and what there is to say of the pages */
function pages() {
  const { url, empty } = state.pages[shown];
  /** @type {(page: Page, i: number) => Element} */
  const tab = (page, i) => h("button.plain", { "data-key": page.id, title: page.url, disabled: !page.ready, "aria-current": page.id === shown, onclick: () => host.show(page.id) },
    `${page.detail ? "Detail" : "Page"} ${i + 1}${page.ready || page.fault ? "" : "…"}`);
  const faults = state.pages.flatMap(page => page.fault ?? []);
  if (empty) faults.push("This page looks empty or blocked. If its JavaScript fills it, start again with --render.");
  return [
    h("nav.tabs", { "aria-label": "Pages" }, [false, true].map(isDetail => state.pages.filter(page => page.detail === isDetail).map(tab))),
    h("small", null, url),
    ...faults.map(fault => h("small.bad-text", null, fault)),
  ];
}

/** @param {KeyboardEvent} event */
function onShortcut(event) {
  const key = (event.ctrlKey || event.metaKey) && event.key.toLowerCase();
  const isTyping = event.target instanceof HTMLInputElement;
  if (key === "s") save(false);
  else if (key === "z" && !isTyping) host.change(event.shiftKey ? "redo" : "undo", {});
  else if (event.key === "Escape" && !byId("dialog").hasAttribute("open")) {
    view.reset();
    host.draw();
    frame.focus();
  } else return;
  event.preventDefault();
}

/** @type {Document | undefined} the copy that has the listeners */
let heard;

// A copy is used as soon as it is parsed. Its load event waits for every picture, at the site's pace.
setInterval(() => {
  if (!copy() || copy() === heard || copy().readyState === "loading" || !copy().URL.includes("/copy/")) return;
  heard = copy();
  for (const name of ["click", "auxclick", "submit", "dragstart"]) heard.addEventListener(name, event => event.preventDefault(), true);
  heard.addEventListener("keydown", onShortcut);
  view.listen(heard);
  frame.dataset.page = heard.URL.split("/").pop();
  refresh();
}, 40);

addEventListener("keydown", onShortcut);
host.show(0);
