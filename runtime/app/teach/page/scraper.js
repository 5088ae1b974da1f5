// The view in which clicks write a scraper.

import { card, empty, h, table } from "/assets/elements.js";
import { frame, numbered, numberOf, paint, partAt, rules, tone, visibleParts } from "./copy.js";

/** @import { Host, Mark, Role, Scraper, State } from "./api.js" */
/** @typedef {{ node: number, value: string, link: string, name: string }} Choice an element, and what can be made of it */

/**
 * @param {Mark} mark
 * @returns {string}
 */
const labelOf = mark => ({ field: mark.name, link: "detail link", next: "next page" })[mark.role];

/**
 * @param {Element} part
 * @returns {boolean} whether it is a picture, or has text of its own
 */
const hasValue = part => part.localName === "img" || [...part.childNodes].some(node => node.nodeType === Node.TEXT_NODE && node.textContent?.trim());

export class ScraperView {
  /** @type {Choice | undefined} */
  #choice;
  /** @type {number | undefined} the element that was asked about last */
  #wanted;
  /** Set from the marking of the detail link until such a page is shown. */
  #awaitsDetail = false;
  #host;

  /** @param {Host} host */
  constructor(host) {
    this.#host = host;
  }

  reset() {
    this.#choice = this.#wanted = undefined;
  }

  /** @param {Document} copy */
  listen(copy) {
    copy.addEventListener("click", event => this.#choose(numberOf(event.target), true));
    copy.addEventListener("keydown", event => {
      const target = this.#neighbour(event.key);
      if (event.key === "Enter") this.#focusName();
      else if (target) this.#choose(numberOf(target), false);
      else return;
      event.preventDefault();
      target?.scrollIntoView({ block: "nearest" });
    });
  }

  /**
   * @param {string} key
   * @returns {Element | null | undefined} where an arrow key leads
   */
  #neighbour(key) {
    const at = this.#wanted ?? -1;
    if (key === "ArrowDown") return visibleParts().find(part => Number(numberOf(part)) > at && hasValue(part));
    if (key === "ArrowUp") return visibleParts().findLast(part => Number(numberOf(part)) < at && hasValue(part));
    if (key === "ArrowLeft") return partAt(at)?.parentElement;
    return key === "ArrowRight" ? partAt(at)?.firstElementChild : undefined;
  }

  /**
   * @param {number | undefined} node
   * @param {boolean} toName whether the keyboard goes on to its name
   */
  async #choose(node, toName) {
    if (node === undefined) return;
    this.#wanted = node;
    const found = /** @type {Choice | undefined} */ (await this.#host.send("inspect", { node }));
    if (node !== this.#wanted) return;
    this.#choice = found && { ...found, node };
    this.#host.draw();
    if (toName) this.#focusName();
  }

  #focusName() {
    const input = /** @type {HTMLInputElement | null} */ (document.getElementById("name"));
    input?.focus();
    input?.select();
  }

  /**
   * @param {"pick" | "reject"} action
   * @param {{ role: Role, name?: string, value?: string, node?: number }} body
   */
  async #teach(action, body) {
    const choice = this.#choice;
    if (!(await this.#host.change(action, { node: choice?.node, ...body }))) return;
    this.#awaitsDetail = action === "pick" && body.role === "link";
    if (this.#choice === choice) {
      this.#choice = undefined;
      frame.focus();
    }
    this.#host.draw();
  }

  /**
   * @param {State} state
   * @param {number} shown
   * @returns {{ panel: Element[], results: Element[] }}
   */
  render(state, shown) {
    const lesson = /** @type {Scraper} */ (state.lesson);
    const detail = state.pages.find(page => page.detail && page.ready);
    if (this.#awaitsDetail && detail && !this.#choice) {
      this.#awaitsDetail = false;
      queueMicrotask(() => this.#host.show(detail.id));
    }
    paint([
      ...rules(["body *"], "cursor: pointer;"),
      ...rules([":where([data-scrape-n]:hover:not(:has(:hover)))"], "outline: 1px dashed #2563eb;"),
      ...lesson.marks.flatMap((mark, i) => rules(mark.lit.map(numbered), `outline: 2px solid ${tone(i)}; background-color: ${tone(i)}26;`)),
      ...rules(lesson.marks.flatMap(mark => mark.rejected).map(numbered), "outline: 2px dotted #dc2626;"),
      ...rules(this.#choice ? [numbered(this.#choice.node)] : [], "outline: 3px solid #111827; box-shadow: 0 0 0 6px #fde047;"),
    ]);
    return {
      panel: [this.#choice ? this.#choiceCard(this.#choice, lesson, state.pages[shown].detail) : help(lesson), this.#marksCard(lesson)],
      results: [this.#items(lesson, state.loading), h("section.card", { "aria-label": "The script", tabindex: 0 }, h("pre", null, lesson.script))],
    };
  }

  /**
   * @param {Choice} choice
   * @param {Scraper} lesson
   * @param {boolean} isDetail
   * @returns {Element}
   */
  #choiceCard(choice, lesson, isDetail) {
    const part = partAt(choice.node);
    const form = () => /** @type {HTMLFormElement} */ (document.getElementById("field"));
    const add = (value = String(new FormData(form()).get("value"))) => this.#teach("pick", { role: "field", name: String(new FormData(form()).get("name")), value });
    const rejections = lesson.marks.flatMap(mark => mark.lit.filter(node => partAt(node)?.contains(part)).map(node =>
      h("button.reject", { onclick: () => this.#teach("reject", { ...mark, node }) }, `Not a ${labelOf(mark)}`)));
    /** @type {(role: Role, label: string) => Element} */
    const leads = (role, label) => h("button", { id: role, onclick: () => this.#teach("pick", { role }) }, label);
    const onsubmit = (/** @type {Event} */ event) => {
      event.preventDefault();
      add();
    };
    return h("section.card", { "data-key": choice.node },
      h("form", { id: "field", autocomplete: "off", onsubmit },
        h("div.row", null, h("label", { for: "value" }, "Value"), h("input", { id: "value", name: "value", value: choice.value, title: "You may cut it down to a part" })),
        h("div.row", null, h("label", { for: "name" }, "Name"), h("input", { id: "name", name: "name", value: choice.name, list: "names" }), h("button.primary", null, "Add field")),
        h("datalist", { id: "names" }, lesson.columns.map(value => h("option", { value })))),
      choice.link && !isDetail ? h("div.row", null, leads("link", "To a detail page"), leads("next", "To the next page")) : null,
      h("div.row", null, rejections,
        choice.link ? h("button", { id: "address", onclick: () => add(choice.link) }, "Add its address") : null,
        h("button", { id: "wider", title: "The element around this one", onclick: () => this.#choose(numberOf(part?.parentElement), true) }, "Wider")));
  }

  /**
   * @param {Scraper} lesson
   * @returns {Element}
   */
  #marksCard(lesson) {
    /** @type {(mark: Mark, i: number) => Element} */
    const entry = (mark, i) => h("li", { "data-key": `${mark.role} ${mark.name}` },
      h("div.row", null, h("i.dot", { style: `background: ${tone(i)}` }), h("span.name", null, labelOf(mark)), mark.detail && h("span.badge", null, "detail"),
        h("span.end", null,
          mark.role === "field" && h("button.plain", { "aria-pressed": String(mark.many), title: "Take all like values, or only one", onclick: () => this.#host.change("many", mark) }, mark.many ? "all" : "one"),
          h("button.plain", { "aria-label": `Remove ${labelOf(mark)}`, onclick: () => this.#host.change("remove", mark) }, "Remove"))),
      h(mark.weak ? "small.bad-text" : "small", null, mark.trust));
    return card("Fields and links", lesson.marks.length ? h("ul", null, lesson.marks.map(entry)) : h("p.faint", null, "None yet."));
  }

  /**
   * @param {Scraper} lesson
   * @param {boolean} isLoading
   * @returns {Element}
   */
  #items(lesson, isLoading) {
    if (!lesson.columns.length || !lesson.items.length) return empty(isLoading ? "Fetching pages…" : "The items will show here.");
    return table(["", ...lesson.columns], lesson.items.map(({ page, cells }, i) => [
      h("button.plain", { title: "Show its page", onclick: () => this.#host.show(page) }, String(i + 1)),
      ...cells.map(cell => h("div", null, cell || h("span.bad-text", null, "none"))),
    ]), { tag: "table.data" });
  }
}

/**
 * @param {Scraper} lesson
 * @returns {Element}
 */
function help(lesson) {
  const key = (/** @type {string} */ name) => h("kbd", null, name);
  return h("section.card", null,
    h("p", null, lesson.marks.length ? "Click another value, or a wrong one to reject it." : "Click a value to name it, or a link to say where it leads."),
    h("small", null, "In the page, ", key("↑"), key("↓"), " move, ", key("←"), key("→"), " widen and narrow, ", key("Enter"), " names."));
}
