// Reports what a person does in this document, while they teach a workflow.

const TAUGHT_KEYS = /^(Enter|Escape)$/;
/** How long a click is given to show an effect, in milliseconds. */
const EFFECT_DELAY = 400;
const BADGE = `html::after {
  all: initial; content: "● yoke is recording"; position: fixed; z-index: 2147483647; left: 8px; bottom: 8px; padding: 4px 10px;
  border-radius: 12px; background: #b3261e; color: #fff; font: 12px sans-serif; pointer-events: none;
}`;

/** @typedef {{el: Element, spot: ReturnType<typeof spotWithTwins>}} Aim */

/** The control under the last press, described before the page could react. @type {Aim | null} */
let pressed = null;
/** The field being edited, described before its first character. @type {Aim | null} */
let edited = null;

/**
 * @param {string} kind
 * @param {Aim | null} aim
 * @param {string[]} values
 */
function tell(kind, aim, values = []) {
  /** @type {any} */ (globalThis).yokeTaught?.(JSON.stringify({ kind, spot: aim?.spot, values }));
}

/**
 * Returns the control that a press on target reaches, as a snapshot would list it.
 * @param {Element | null} target
 * @returns {Aim | null}
 */
function controlAt(target) {
  startPass();
  headingsInside.clear();
  const marked = nearest(target, (el) => roleOf(el) || (el instanceof HTMLLabelElement && el.control));
  const el = marked instanceof HTMLLabelElement && marked.control ? marked.control : marked;
  if (el) return { el, spot: spotWithTwins(el, roleOf(el), nameOf(el, roleOf(el))) };
  const listed = new Map(new Walk({ epoch: '', full: true }).run().flat().filter((part) => part.role).map((part) => [part.el, part]));
  const holder = nearest(target, (outer) => listed.has(outer));
  const part = holder && listed.get(holder);
  return part && part.role !== 'hoverable' ? { el: part.el, spot: spotWithTwins(part.el, part.role, part.text) } : null;
}

/** @param {PointerEvent} event */
function notePress(event) {
  pressed = controlAt(elementAt(event.clientX, event.clientY));
}

/** @param {MouseEvent} event */
function noteClick(event) {
  const byKey = event.detail === 0;
  const aim = byKey ? controlAt(focused()) : pressed;
  pressed = null;
  // A field's own events say what was done to it. That includes the click that Enter sends to its form's button.
  if (!aim || aim.el.matches('select,option,textarea,input:not([type=button],[type=submit],[type=reset],[type=image])') || takesText(aim.el)) return;
  tell(event.detail === 2 ? 'double' : 'click', aim);
  const before = document.body.innerText;
  setTimeout(() => document.body.innerText !== before && tell('changed', null), EFFECT_DELAY);
}

/** Describes a field while it is still empty, since some take their name from a placeholder. */
function noteFocus() {
  const el = focused();
  if (el && el !== edited?.el && (takesText(el) || el.matches('select,input'))) edited = controlAt(el);
}

/** @param {Event} event */
function noteEdit(event) {
  const source = event.composedPath()[0];
  const el = source instanceof Element && roleOf(source) ? source : focused();
  if (!el) return;
  if (el instanceof HTMLInputElement && /checkbox|radio/.test(el.type)) return tell('set', controlAt(el), [String(el.checked)]);
  if (el !== edited?.el) edited = controlAt(el);
  if (!edited) return;
  if (el instanceof HTMLSelectElement) return tell('select', edited, [...el.selectedOptions].map((option) => tidy(option.label)));
  if (el instanceof HTMLInputElement && el.type === 'file') return tell('upload', edited);
  const value = valueOf(el, edited.spot.name);
  tell('type', edited, [edited.spot.secret || value === MASK ? '' : value]);
}

/** @param {KeyboardEvent} event */
function noteKey(event) {
  const el = focused();
  if (!TAUGHT_KEYS.test(event.key) || event.isComposing || event.repeat) return;
  const held = [event.ctrlKey && 'Control', event.metaKey && 'Meta', event.altKey && 'Alt', event.shiftKey && 'Shift'].filter(Boolean);
  const isNewLine = el && takesText(el) && !(el instanceof HTMLInputElement) && !event.ctrlKey && !event.metaKey;
  if (event.key === 'Enter' && (isNewLine || el?.matches('a[href],button,summary,select,[type=submit],[type=button]'))) {
    // A chat box sends on Enter, and shows it by keeping the new line out.
    if (isNewLine) setTimeout(() => event.defaultPrevented && !event.shiftKey && tell('key', null, ['Enter']));
    return;
  }
  tell('key', null, [[...held, event.key].join('+')]);
}

/** Starts reporting, until the function that it leaves in yokeEndLesson is called. */
function beginLesson() {
  const lesson = new AbortController();
  /** @type {any} */ (globalThis).yokeEndLesson?.();
  Object.assign(globalThis, { yokeEndLesson: () => lesson.abort() });
  const listeners = { pointerdown: notePress, click: noteClick, focusin: noteFocus, input: noteEdit, keydown: noteKey };
  for (const [type, listener] of Object.entries(listeners)) {
    addEventListener(type, (event) => event.isTrusted && listener(/** @type {any} */ (event)), { capture: true, signal: lesson.signal });
  }
  if (window !== top) return;
  // A style adds nothing to the page that could be recorded or pressed.
  const badge = new CSSStyleSheet();
  badge.replaceSync(BADGE);
  document.adoptedStyleSheets.push(badge);
  lesson.signal.onabort = () => (document.adoptedStyleSheets = document.adoptedStyleSheets.filter((sheet) => sheet !== badge));
}
