// The flat tree: the page as it is drawn, through shadow roots and slots.

/** @typedef {{left: number, top: number, right: number, bottom: number}} Area */
/** @typedef {Area & {width: number, height: number}} Box */

/** @type {WeakMap<Element, ShadowRoot>} */
const closedRoots = new WeakMap();

/** A failure that the caller can act on, as opposed to a fault in this script. */
class Refusal extends Error {}

/** @param {string} words */
const setOf = (words) => new Set(words.split(' '));

/** @param {Element} el */
const shadowOf = (el) => el.shadowRoot ?? closedRoots.get(el);

/**
 * @param {Element} el
 * @returns {Node[]}
 */
function childrenOf(el) {
  if (el instanceof HTMLSlotElement) {
    const assigned = el.assignedNodes();
    if (assigned.length) return assigned;
  }
  const children = [];
  for (let child = (shadowOf(el) ?? el).firstChild; child; child = child.nextSibling) children.push(child);
  return children;
}

/**
 * A form's own `children` is its field of that name, if it has one.
 * @param {Element} el
 */
const elementsIn = (el) => [...el.querySelectorAll(':scope > *')];

/**
 * Says whether el holds only text, which textContent then gives at less cost than a visit to its nodes.
 * @param {Element} el
 */
const isLeaf = (el) => !el.firstElementChild && !shadowOf(el) && el.localName !== 'slot';

/** @param {Node | string} piece */
const textOf = (piece) => (typeof piece === 'string' ? piece : piece instanceof Text ? piece.data : '');

/**
 * @param {Element | Text} node
 * @returns {Element | null}
 */
function parentOf(node) {
  const parent = node.parentElement;
  if (!parent) return node.parentNode instanceof ShadowRoot ? node.parentNode.host : null;
  const root = shadowOf(parent);
  if (!root) return parent;
  return node.assignedSlot ?? [...root.querySelectorAll('slot')].find((slot) => slot.assignedNodes().includes(node)) ?? parent;
}

/**
 * Returns el or its nearest ancestor that passes test.
 * @param {Element | null} el
 * @param {(el: Element) => unknown} test
 */
function nearest(el, test) {
  while (el && !test(el)) el = parentOf(el);
  return el;
}

/** @type {(outer: Element, inner: Element | null) => boolean} */
const holds = (outer, inner) => nearest(inner, (el) => el === outer) !== null;

/**
 * Lists the elements under root that match selector, shadow trees included.
 * @param {ParentNode} root
 * @param {string} selector
 * @returns {Element[]}
 */
function queryDeep(root, selector) {
  const own = root instanceof Element && shadowOf(root);
  const found = own ? queryDeep(own, selector) : [];
  for (const el of root.querySelectorAll('*')) {
    if (el.matches(selector)) found.push(el);
    const shadow = shadowOf(el);
    if (shadow) found.push(...queryDeep(shadow, selector));
  }
  return found;
}

/**
 * Follows pick down through shadow roots.
 * @param {(root: Document | ShadowRoot) => Element | null} pick
 */
function innermost(pick) {
  let el = pick(document);
  for (;;) {
    const root = el && shadowOf(el);
    const inner = root && pick(root);
    if (!inner || inner === el || inner.getRootNode() !== root) return el;
    el = inner;
  }
}

const focused = () => innermost((root) => root.activeElement);
/** @type {(x: number, y: number) => Element | null} */
const elementAt = (x, y) => innermost((root) => root.elementFromPoint(x, y));

/**
 * Copies a rectangle, whose own fields are slow to read.
 * @param {Element | Range} drawn
 * @returns {Box}
 */
function boxOf(drawn) {
  const { left, top, width, height } = drawn.getBoundingClientRect();
  return { left, top, right: left + width, bottom: top + height, width, height };
}

/** @returns {Area} */
const screenArea = () => ({ left: 0, top: 0, right: innerWidth, bottom: innerHeight });
/** @type {(a: Area, b: Area) => boolean} */
const overlaps = (a, b) => a.right > b.left && a.left < b.right && a.bottom > b.top && a.top < b.bottom;
/** @type {(outer: Area, inner: Area) => boolean} */
const encloses = (outer, inner) => inner.left >= outer.left && inner.right <= outer.right && inner.top >= outer.top && inner.bottom <= outer.bottom;
/** @type {(a: Area, b: Area) => Area} */
const intersect = (a, b) => ({
  left: Math.max(a.left, b.left),
  top: Math.max(a.top, b.top),
  right: Math.min(a.right, b.right),
  bottom: Math.min(a.bottom, b.bottom),
});
/** @param {Area} area */
const sizeOf = (area) => Math.max(0, area.right - area.left) * Math.max(0, area.bottom - area.top);

// Tag characters and the like draw nothing, yet a model would read them.
const UNDRAWN = /[\p{Cc}\u200b\u2060\ufeff\u00ad\u202a-\u202e\u2066-\u2069\ue000-\uf8ff\u{e0000}-\u{e01ef}]/gu;
const UNTIDY = /[^\x20-\x7e]| {2}/;
/** @param {string} text */
const squeeze = (text) => (UNTIDY.test(text) ? text.replace(/\s+/g, ' ').replace(UNDRAWN, '') : text);
/** @param {string | null | undefined} text */
const tidy = (text) => (text ? squeeze(text).trim() : '');
/** @type {(text: string, length: number) => string} */
const shorten = (text, length) => (text.length > length ? `${text.slice(0, length).toWellFormed()}…` : text);

// Questions for main/probe.js. Events are the one channel between the two worlds.
let probeAnswer = '';
performance.addEventListener('yoke:answer', (event) => (probeAnswer = String(/** @type {CustomEvent} */ (event).detail)));

/** @param {Event} question */
function askProbe(question) {
  probeAnswer = '';
  performance.dispatchEvent(question);
  return probeAnswer;
}

const listenersQuestion = new MouseEvent('yoke:listeners');
/**
 * Returns the types of event that the page listens for on target, between spaces.
 * @param {EventTarget} target
 */
function listenersOn(target) {
  listenersQuestion.initMouseEvent('yoke:listeners', false, false, window, 0, 0, 0, 0, 0, false, false, false, false, 0, target);
  return askProbe(listenersQuestion);
}

/**
 * Says whether an event of these types, sent to el, would reach a listener.
 * @param {Element | null} el
 * @param {RegExp} types
 */
function isHeard(el, types) {
  /** @param {EventTarget | null} target */
  const listens = (target) => target !== null && types.test(listenersOn(target));
  return listens(window) || listens(document) || nearest(el, (outer) => listens(outer) || listens(shadowOf(outer) ?? null)) !== null;
}
