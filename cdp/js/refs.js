// Refs. A number names an element only while it means the same thing: frameworks
// reuse nodes for other items, so each ref remembers its name and its surroundings.

/**
 * @typedef {object} Identity
 * @property {WeakRef<Element>} element
 * @property {number} ref 0 until the driver has numbered it.
 * @property {string} role
 * @property {string} name
 * @property {string | null} href
 * @property {string[]} setting The texts of its row, or the heading over it.
 */

const ROWS = 'tr,li,article,[role=row],[role=listitem],[role=article]';
const HEADINGS = 'h1,h2,h3,h4,h5,h6,[role=heading],legend';
/** Their text changes by itself. */
const CLOCKS = /(^|-)time(-|$)/;
const LONGEST_SETTING = 24;
/** Marks a ref that the driver has yet to number. */
const UNNUMBERED = '\x01';

/** @type {WeakMap<Element, Identity>} */
let identities = new WeakMap();
/** @type {Map<number, Identity>} */
const byRef = new Map();
/** @type {Identity[]} */
let unnumbered = [];
let refEpoch = '';
/** Settings worked out since the page last ran. @type {Map<Element, string[]>} */
const rowTexts = new Map();
/** @type {Map<Element, Element | null>} */
const headings = new Map();

/**
 * Starts a pass over the page. Numbers from an earlier keeper may be given out again, so they are dropped.
 * @param {string} epoch
 */
function startPass(epoch = refEpoch) {
  if (epoch !== refEpoch) {
    identities = new WeakMap();
    byRef.clear();
    refEpoch = epoch;
  }
  rowTexts.clear();
  headings.clear();
}

/**
 * Returns the pieces of text in a row, less what its fields hold.
 * @param {Element} row
 */
function textsOf(row) {
  let texts = rowTexts.get(row);
  if (texts) return texts;
  /** @type {string[]} */
  const found = (texts = []);
  /** @param {Element} el */
  const gather = (el) => {
    // A figure that has a node of its own, among words, is kept apart from them: it may change.
    const whole = isLeaf(el) ? el.textContent : null;
    for (const child of whole !== null && (!/\d/.test(whole) || isFigure(whole)) ? [whole] : childrenOf(el)) {
      if (found.length === LONGEST_SETTING) return;
      const text = tidy(textOf(child));
      if (text) {
        found.push(text);
      } else if (child instanceof Element && !UNSPOKEN.has(child.localName) && !child.hasAttribute('contenteditable') && !CLOCKS.test(child.localName)) {
        gather(child);
      }
    }
  };
  gather(row);
  rowTexts.set(row, texts);
  return texts;
}

/**
 * Says whether el is one of several like it, as the items of a list are.
 * @param {Element} el
 */
function isRepeated(el) {
  /** @param {Element | null} other */
  const alike = (other) => other?.localName === el.localName && other.classList[0] === el.classList[0];
  return alike(el.previousElementSibling) || alike(el.nextElementSibling);
}

/**
 * Returns the row that tells el apart from its twins or, outside rows, the heading over it.
 * @param {Element} el
 * @param {string} role
 */
function anchorOf(el, role, furthest = 8) {
  /** @param {Element} outer */
  const saysMore = (outer) => textsOf(outer).length > textsOf(el).length;
  const isField = FIELD_ROLES.has(role) || TOGGLE_ROLES.has(role);
  let outer = parentOf(el);
  for (let depth = 0; outer && depth < furthest; depth++, outer = parentOf(outer)) {
    if (outer.matches(ROWS)) {
      if (saysMore(outer)) return outer;
      if (role === 'link' || role === 'option') return null;
    } else if (outer.matches('nav,body,[role=tablist],[role=toolbar],[role=menu],[role=listbox]')) {
      return null;
    } else if (isRepeated(outer) && saysMore(outer) && hasTwinBeside(outer, el, isField)) {
      return outer;
    }
    if (role === 'link') continue;
    if (!headings.has(outer)) headings.set(outer, outer.querySelector(HEADINGS));
    const heading = headings.get(outer);
    if (heading && !el.contains(heading) && !heading.contains(el)) return heading;
  }
  return null;
}

/**
 * @param {Element} row
 * @param {Element} el
 * @param {boolean} isField
 */
function hasTwinBeside(row, el, isField) {
  const words = textsOf(/** @type {HTMLInputElement} */ (el).labels?.[0] ?? el)[0];
  return [row.previousElementSibling, row.nextElementSibling].some((other) => {
    if (!other) return false;
    if (words && textsOf(other).includes(words)) return true;
    // Icons and unlabelled fields have no words, and a toggle's words differ from row to row.
    return (!words || !isField) && other.childElementCount === row.childElementCount && queryDeep(other, el.localName).length > 0;
  });
}

/** @param {string} text */
const isFigure = (text) => !/\p{L}{2}/u.test(text) || /^(just )?now$|^\w+ \w+ ago$/i.test(text);

/**
 * Says whether el still stands where it did. Its row may gain text, and the row's
 * figures may change so long as its words alone tell it from the other rows.
 * @param {Element} el
 * @param {Identity} identity
 */
function keepsSetting(el, { role, setting }) {
  if (!setting.length) return true;
  const anchor = anchorOf(el, role, Infinity); // An editor that starts late wraps its field in boxes of its own.
  if (!anchor) return false;
  const texts = textsOf(anchor);
  const lost = setting.filter((text) => !texts.includes(text));
  if (!lost.length) return true;
  if (!lost.every(isFigure) || lost.includes(setting[0])) return false;
  const words = setting.filter((text) => !isFigure(text));
  const others = (anchor.parentElement ? elementsIn(anchor.parentElement) : []).filter((other) => other !== anchor);
  return words.length > 0 && !others.some((other) => words.every((text) => textsOf(other).includes(text)));
}

/**
 * Returns the ref to print for an element, which is a placeholder if it is new.
 * @param {Element} el
 * @param {string} role
 * @param {string} name
 */
function refFor(el, role, name) {
  const known = identities.get(el);
  const href = el.getAttribute('href');
  if (known?.ref && known.name === name && known.href === href && keepsSetting(el, known)) return String(known.ref);
  const anchor = anchorOf(el, role);
  const identity = { element: new WeakRef(el), ref: 0, role, name, href, setting: anchor ? textsOf(anchor) : [] };
  identities.set(el, identity);
  return UNNUMBERED + (unnumbered.push(identity) - 1);
}

/** How many refs may be given out, beyond twice those in use, before the dead ones are dropped. */
const SPARE_REFS = 300;
let sweepAt = SPARE_REFS;

/** @param {number} first */
function numberRefs(first) {
  unnumbered.forEach((identity, i) => byRef.set((identity.ref = first + i), identity));
  unnumbered = [];
  if (byRef.size < sweepAt) return;
  for (const [ref, identity] of byRef) {
    const el = identity.element.deref();
    const isLatest = el && identities.get(el) === identity;
    if (isLatest && el.isConnected) continue;
    byRef.delete(ref);
    if (isLatest) identities.delete(el); // If it comes back, it needs a ref that works.
  }
  sweepAt = 2 * byRef.size + SPARE_REFS;
}

/** Starts the text of a refusal that a fresh look would mend. */
const STALE = 'stale: ';

/**
 * Returns the element that a ref names, or refuses.
 * @param {number} ref
 */
function resolve(ref) {
  startPass();
  const identity = byRef.get(ref);
  if (!identity) throw new Refusal(`${STALE}[${ref}] is not on this page`);
  const el = identity.element.deref();
  const was = `[${ref}] ${identity.role} ${quote(shorten(identity.name, 60))}`;
  if (!el?.isConnected) throw new Refusal(`${STALE}${was} has left the page`);
  const same = identities.get(el) === identity && el.getAttribute('href') === identity.href && keepsName(el, identity) && keepsSetting(el, identity);
  if (!same) throw new Refusal(`${STALE}${was} has changed, and may now be another item`);
  return el;
}

/**
 * A field's placeholder comes and goes as it is used, so a field may lose its name.
 * @param {Element} el
 * @param {Identity} identity
 */
function keepsName(el, { role, name }) {
  if (!roleOf(el)) return name.split(' ').every((word) => nameOf(el, role).includes(word) || contentOf(el, true).includes(word));
  // An icon that shows its words only under the pointer is named by them then, and by its tooltip otherwise.
  if (role === 'link' && el.hasAttribute('title') && [el.getAttribute('title'), el.textContent].map(tidy).includes(name)) return true;
  return nameOf(el, role) === name || (takesText(el) && (faceOf(el) !== el || (!labelledBy(el) && !statedName(el) && !labelText(el))));
}
