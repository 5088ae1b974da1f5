// The view in which entities are marked.

import { card, h } from "/assets/elements.js";
import { frame, numbered, numberOf, paint, partAt, rules, tone, visibleParts } from "./copy.js";

/** @import { Entities, Entity, Host, State } from "./api.js" */
/** @typedef {{ first: number, last: number }} Span of tokens */

/**
 * @param {Span} span
 * @returns {string[]} the selectors of its tokens, and of the gaps between them
 */
const selectorsOf = ({ first, last }) =>
  Array.from({ length: last - first + 1 }, (_, i) => (i ? `${numbered(first + i)}, [data-scrape-gap="${first + i}"]` : numbered(first)));

export class EntitiesView {
  /** @type {Span | undefined} */
  #span;
  /** @type {Entities | undefined} */
  #lesson;
  #host;

  /** @param {Host} host */
  constructor(host) {
    this.#host = host;
  }

  reset() {
    this.#span = undefined;
  }

  /** @param {Document} copy */
  listen(copy) {
    /** @type {number | undefined} */
    let pressed;
    copy.addEventListener("mousedown", event => {
      pressed = event.shiftKey ? this.#span?.first : numberOf(event.target);
    });
    copy.addEventListener("mouseup", event => {
      const token = numberOf(event.target) ?? pressed;
      if (token === undefined) return;
      const from = pressed ?? token;
      this.#choose(from === token && !event.shiftKey ? this.#around(token) : { first: Math.min(from, token), last: Math.max(from, token) });
      copy.getSelection()?.removeAllRanges();
    });
    copy.addEventListener("keydown", event => {
      if (!event.ctrlKey && !event.metaKey && !event.altKey && this.#press(event)) event.preventDefault();
    });
  }

  /**
   * @param {KeyboardEvent} event
   * @returns {boolean} whether the key has a meaning here
   */
  #press({ key, shiftKey }) {
    const { first, last } = this.#span ?? { first: -1, last: -1 };
    const tokens = visibleParts().map(part => Number(numberOf(part)));
    const after = tokens.find(token => token > last) ?? last;
    const before = tokens.findLast(token => token < first) ?? tokens[0];
    const type = this.#lesson?.types[Number(key) - 1];
    if (key === "ArrowRight") this.#choose(shiftKey && this.#span ? { first, last: after } : this.#around(after));
    else if (key === "ArrowLeft") this.#choose(shiftKey && this.#span ? { first, last: Math.max(first, last - 1) } : this.#around(before));
    else if (key === "Enter") document.getElementById("type")?.focus();
    else if (key === "Delete" || key === "Backspace") this.#mark("");
    else if (type) this.#mark(type);
    else return false;
    return true;
  }

  /**
   * @param {number} token
   * @returns {Span} the entity that holds it, or the token alone
   */
  #around(token) {
    return this.#lesson?.entities.find(({ first, last }) => first <= token && token <= last) ?? { first: token, last: token };
  }

  /** @param {Span} span */
  #choose({ first, last }) {
    this.#span = { first, last };
    partAt(last)?.scrollIntoView({ block: "nearest" });
    this.#host.draw();
  }

  /** @param {string} type "" unmarks */
  #mark(type) {
    if (this.#span) this.#host.change("mark", { type, ...this.#span });
    frame.focus();
  }

  /**
   * @param {State} state
   * @returns {{ panel: Element[], results: Element[] }}
   */
  render(state) {
    const lesson = /** @type {Entities} */ (state.lesson);
    this.#lesson = lesson;
    const toneOf = (/** @type {string} */ type) => tone(lesson.types.indexOf(type));
    paint([
      ...rules(["wa-title"], "display: block; padding: 6px 8px; border-bottom: 1px solid #ccc; background: #f5f6f8; color: #333; font: 13px system-ui;"),
      ...lesson.entities.flatMap(entity => rules(selectorsOf(entity), `background: ${toneOf(entity.type)}33; box-shadow: 0 2px ${toneOf(entity.type)};`)),
      ...rules(this.#span ? selectorsOf(this.#span) : [], "background: #fde047; color: #111827;"),
    ]);
    const dot = (/** @type {string} */ type) => h("i.dot", { style: `background: ${toneOf(type)}` });
    const onsubmit = (/** @type {Event} */ event) => {
      event.preventDefault();
      this.#mark(/** @type {HTMLInputElement} */ (document.getElementById("type")).value);
    };
    const disabled = !this.#span;
    /** @type {(entity: Entity) => Element} */
    const entry = entity => h("li.row", null, dot(entity.type), h("button.plain.long", { onclick: () => this.#choose(entity) }, entity.text), h("small", null, entity.type));
    return {
      panel: [
        h("section.card", null,
          h("p", null, "Click a word or drag over several, then give the type."),
          h("div.row", null, lesson.types.map((type, i) => h("button", { "data-type": type, disabled, title: i < 9 && `Key ${i + 1}`, onclick: () => this.#mark(type) }, dot(type), type))),
          h("form.row", { autocomplete: "off", onsubmit }, h("input", { id: "type", disabled, placeholder: "Another type", "aria-label": "Another type" }),
            h("button", { disabled }, "Mark"), h("button", { id: "unmark", type: "button", disabled, onclick: () => this.#mark("") }, "Unmark")),
          h("div.row", null, h("small", null, "In the page, ", h("kbd", null, "←"), h("kbd", null, "→"), " move, and with ", h("kbd", null, "Shift"), " extend; ", h("kbd", null, "1"), "–", h("kbd", null, "9"), " mark; ", h("kbd", null, "Delete"), " unmarks."))),
        card(`${lesson.entities.length} on this page`, h("ul", null, lesson.entities.map(entry))),
      ],
      results: [],
    };
  }
}
