// Readies elements for the mouse and the keyboard.

/**
 * @param {Element} element
 * @returns {DOMRect | undefined} its first box with an area, if it is visible
 */
function boxOf(element) {
  if (getComputedStyle(element).display == "contents") return [...element.children].map(boxOf).find(Boolean);
  if (!element.checkVisibility({ visibilityProperty: true })) return undefined;
  return [...element.getClientRects()].find((box) => box.width > 0 && box.height > 0) ?? [...element.children].map(boxOf).find(Boolean);
}

/**
 * @param {Element} element
 * @returns {boolean}
 */
function isEnabled(element) {
  return !element.closest("button:disabled, [aria-disabled=true]") && !element.matches(":disabled");
}

/**
 * A styled link is disabled by keeping the mouse from it. A dialog does that to the whole body, which only covers it.
 * @param {Element} element
 * @returns {boolean}
 */
function takesClicks(element) {
  const ignoresMouse = (/** @type {Element} */ each) => getComputedStyle(each).pointerEvents == "none";
  const control = element.parentElement?.closest("button, a[href], label");
  const isIconOfControl = !!control && !ignoresMouse(control);
  return isEnabled(element) && (!ignoresMouse(element) || ignoresMouse(document.body) || isIconOfControl);
}

/**
 * @param {Element} element
 * @returns {string} its tag with its id or first class
 */
function describe(element) {
  return element.localName + (element.id ? "#" + element.id : element.classList[0] ? "." + element.classList[0] : "");
}

/**
 * @param {Element} element
 * @returns {{ x: number, y: number, obstacle: string }} the middle of its visible part, and what is in the way there
 */
function reach(element) {
  const box = boxOf(element);
  if (!box) return { x: 0, y: 0, obstacle: "has gone" };
  const x = (Math.max(box.left, 0) + Math.min(box.right, innerWidth)) / 2;
  const y = (Math.max(box.top, 0) + Math.min(box.bottom, innerHeight)) / 2;
  let hit = document.elementFromPoint(x, y);
  for (let inner; hit && (inner = shadowOf(hit)?.elementFromPoint(x, y)) && inner != hit; ) hit = inner;
  if (!hit) return { x, y, obstacle: "is outside the window" };
  for (let each = hit; each; each = each.assignedSlot ?? parentOf(each)) {
    if (each == element || each.control == element) return { x, y, obstacle: "" };
  }
  if (hit.contains(element) && hit.closest("button, a[href], label")) return { x, y, obstacle: "" };
  return { x, y, obstacle: "is covered by " + describe(hit) };
}

/**
 * Scrolls the first usable match into view. A hidden checkbox is reached through its label.
 * @param {string} css
 * @param {boolean} toClick whether it must be enabled
 * @returns {Promise<{ exists: boolean, isUsable: boolean, x?: number, y?: number, obstacle?: string }>}
 */
probe.aim = async (css, toClick) => {
  probe.beginInput();
  const matches = findAll(css);
  const shownAs = (/** @type {Element} */ match) => (match.matches("[type=checkbox], [type=radio]") && isEnabled(match) && [...(match.labels ?? [])].find(boxOf)) || match;
  const element = matches.map((match) => (boxOf(match)?.width > 2 ? match : shownAs(match))).find((each) => boxOf(each) && (!toClick || takesClicks(each)));
  if (!element) return { exists: matches.length > 0, isUsable: false };
  if (window != top || reach(element).obstacle) element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  const before = reach(element);
  await nextFrame();
  const after = reach(element);
  if (!after.obstacle && Math.hypot(after.x - before.x, after.y - before.y) > 2) after.obstacle = "keeps moving";
  return { exists: true, isUsable: true, ...after };
};

/**
 * @param {string} css
 * @returns {boolean} whether a match is visible
 */
probe.shows = (css) => findAll(css).some(boxOf);

/** @param {string} css */
probe.clickByScript = (css) => findAll(css)[0]?.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true, composed: true }));

/** @param {Element} field */
function announceChange(field) {
  for (const name of ["input", "change"]) field.dispatchEvent(new Event(name, { bubbles: true, composed: true }));
}

/** @typedef {{ isReady?: boolean, isSet?: boolean, isSecret?: boolean, obstacle?: string }} Field */

/**
 * Focuses a field and selects its text. One that has no text, such as a date, is given its value.
 * @param {string} css
 * @param {string} text
 * @returns {Field}
 */
probe.readyToType = (css, text) => {
  probe.beginInput();
  const matches = findAll(css).map((match) => match.control ?? match);
  const fields = matches.filter((match) => match.isContentEditable ||
    match.matches("textarea, input:not([type=checkbox], [type=radio], [type=file], [type=submit], [type=button], [type=image], [type=reset])"));
  if (fields.length == 0 && matches.length > 0) throw new Error(`${describe(matches[0])} takes no text`);
  const field = fields.find((each) => boxOf(each) && isEnabled(each));
  if (!field) return { obstacle: fields.length > 0 ? "is hidden or disabled" : "" };
  field.focus();
  if (field.readOnly) return { obstacle: "is read-only" };
  if (field.getRootNode().activeElement != field && !field.isContentEditable) return { obstacle: "does not take the focus" };
  if (["date", "datetime-local", "month", "week", "time", "color", "range"].includes(field.type)) {
    Reflect.set(HTMLInputElement.prototype, "value", text, field); // past a framework's own setter, so that it sees a change
    if (field.value.toLowerCase() != text.toLowerCase()) throw new Error(`a field of the type ${field.type} does not take that text`);
    announceChange(field);
    return { isReady: true, isSet: true };
  }
  if (field.isContentEditable) getSelection().selectAllChildren(field);
  else field.select();
  typedInto = field;
  return { isReady: true, isSecret: field.type == "password" };
};

/** @type {Element | undefined} the field that was readied last */
let typedInto;

/**
 * @param {string} css
 * @param {string} text
 * @returns {boolean} whether the page has replaced the field by one that lacks some of the text
 */
probe.isCutShort = (css, text) =>
  !!typedInto && !typedInto.isConnected && findAll(css).some((each) => each.localName == typedInto.localName && boxOf(each) && each.value != text);

/**
 * Focuses a select, and selects the option before the wanted one. Where the arrow key would not move on from there, it
 * selects the wanted one.
 * @param {string} css
 * @param {string} wanted an option's value or text
 * @returns {Field}
 */
probe.readyToChoose = (css, wanted) => {
  probe.beginInput();
  const matches = findAll(css).map((match) => match.control ?? match);
  const selects = matches.filter((match) => match.matches("select"));
  if (selects.length == 0 && matches.length > 0) throw new Error(`${describe(matches[0])} is no select; click it, and then its option`);
  const select = selects.find(boxOf) ?? selects[0];
  if (!select || !isEnabled(select)) return { obstacle: select ? "is disabled" : "" };
  const options = [...select.options].filter(isEnabled);
  const option = options.find((each) => each.value == wanted) ?? options.find((each) => each.text == wanted.trim());
  if (!option) return { obstacle: "has no such option, but " + options.slice(0, 10).map((each) => JSON.stringify(each.value)).join(", ") };
  select.focus();
  const takesArrow = select.matches(":focus") && !select.multiple && select.size <= 1 && !navigator.platform.startsWith("Mac") &&
    getComputedStyle(select).appearance != "base-select" && getComputedStyle(option).display != "none";
  select.selectedIndex = option.index - Number(takesArrow);
  if (!takesArrow) announceChange(select);
  return { isReady: true, isSet: !takesArrow };
};
