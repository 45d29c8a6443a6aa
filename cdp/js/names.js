// What a control is called: its accessible name or, lacking one, what a person would call it.

const UNSPOKEN = setOf('script style noscript template select textarea');
const SUBLISTS = '[role=group],[role=menu],[role=listbox],[role=treeitem] ul,[role=menuitem] ul';
/** Names that nobody sees are kept too short to carry instructions. */
const LONGEST_UNSEEN_NAME = 120;
const LONGEST_UNSEEN_ADDITION = 32;

/**
 * Returns the text inside an element as assistive technology reads it.
 * @param {Element} el
 * @param {boolean} drawnOnly Give drawn text instead of labels and alternatives.
 * @param {Element} [skip]
 * @returns {string}
 */
function contentOf(el, drawnOnly, skip) {
  let text = '';
  for (const child of el.localName === 'canvas' ? [] : isLeaf(el) ? [el.textContent] : childrenOf(el)) {
    const own = textOf(child);
    if (!drawnOnly || !own.trim() || isLegible(el, getComputedStyle(el), colourBehind(el), 1)) text += own;
    if (!(child instanceof Element) || child === skip || UNSPOKEN.has(child.localName)) continue;
    const style = getComputedStyle(child);
    const { display } = style;
    if (display === 'none' || style.visibility !== 'visible' || child.matches(SUBLISTS)) continue;
    if (drawnOnly ? display !== 'contents' && !isDrawn(child) : child.getAttribute('aria-hidden') === 'true') continue;
    const stated = drawnOnly ? '' : statedName(child);
    const inner = stated || contentOf(child, drawnOnly, skip) || (drawnOnly ? '' : tidy(child.getAttribute('title')));
    const joins = (display === 'inline' || display === 'contents') && !stated && child.localName !== 'br';
    text += joins ? inner : ` ${inner} `;
  }
  return text;
}

/** @param {Element} el */
function statedName(el) {
  const stated = el.getAttribute('aria-label') || (el.localName === 'svg' ? el.querySelector('title')?.textContent : el.getAttribute('alt'));
  return stated ? shorten(tidy(stated), LONGEST_UNSEEN_NAME) : '';
}

/** @param {Element} el */
function labelledBy(el) {
  const ids = el.getAttribute('aria-labelledby');
  if (!ids) return '';
  const root = /** @type {Document | ShadowRoot} */ (el.getRootNode());
  const labels = ids.split(/\s+/).flatMap((id) => root.getElementById(id) ?? []);
  return shorten(tidy(labels.map((label) => statedName(label) || contentOf(label, false)).join(' ')), 2 * LONGEST_UNSEEN_NAME);
}

/** @param {Element} el */
function labelText(el) {
  const root = /** @type {Document | ShadowRoot} */ (el.getRootNode());
  const labels = /** @type {HTMLInputElement} */ (el).labels ?? (el.id && el.localName !== 'a' ? root.querySelectorAll(`label[for="${CSS.escape(el.id)}"]`) : null);
  return labels?.length ? tidy([...labels].map((label) => contentOf(label, false, el)).join(' ')) : '';
}

/**
 * @param {Element} el
 * @param {string} role
 * @returns {string}
 */
function nameOf(el, role) {
  const marked = labelledBy(el) || statedName(el) || labelText(el);
  if (marked) return role === 'combobox' || el instanceof HTMLTextAreaElement ? withCaption(el, marked) : marked;
  /** @param {string} name */
  const attribute = (name) => shorten(tidy(el.getAttribute(name)), LONGEST_UNSEEN_NAME);
  if (FIELD_ROLES.has(role)) {
    const hint = attribute('placeholder') || attribute('aria-placeholder') || attribute('data-placeholder');
    const title = attribute('title').replace(/^\[.\]$/, ''); // Some give only the access key.
    // A menu with a heading of its own is named by that, and not by whatever text lies nearby.
    const own = role === 'combobox' && !el.matches('input,select') ? el.querySelector('b,strong,h1,h2,h3,h4,label') : null;
    const heads = own && isDrawn(own) && !floatsFrom(el, own) ? tidy(contentOf(own, true)) : '';
    return title || hint || hostLabel(el) || heads || captionOf(el, false) || attribute('name');
  }
  if (el instanceof HTMLInputElement && role === 'button') {
    return attribute('value') || attribute('title') || (el.type === 'reset' ? 'Reset' : 'Submit');
  }
  const own = spokenContent(el) || attribute('title') || hostLabel(el);
  if (own) return own;
  return TOGGLE_ROLES.has(role) ? captionOf(el, true) : tidy(contentOf(el, true)) || iconName(el);
}

/**
 * Returns the name that an element's content gives it. Unseen words may add a little to those that are seen.
 * @param {Element} el
 */
function spokenContent(el) {
  const spoken = tidy(contentOf(el, false));
  if (spoken.length <= LONGEST_UNSEEN_ADDITION || !el.firstElementChild) return spoken;
  const drawn = tidy(contentOf(el, true));
  if (!drawn) return shorten(spoken, LONGEST_UNSEEN_NAME);
  return spoken.length - drawn.length > LONGEST_UNSEEN_ADDITION ? drawn : spoken;
}

/**
 * Libraries that stand in for a field often give their widget a stock name, and leave the label on the original.
 * @param {Element} el
 * @param {string} name
 */
function withCaption(el, name) {
  if (el.hasAttribute('aria-labelledby') || labelText(el)) return name;
  const face = faceOf(el) ?? el;
  const original = face.previousElementSibling;
  const caption = el instanceof HTMLTextAreaElement ? face !== el && captionOf(el, false) : original?.matches('select') && !faceOf(original) && labelText(original);
  return caption && !name.includes(caption) ? `${caption} (${name})` : name;
}

/**
 * A component's label is often set on its host.
 * @param {Element} el
 */
function hostLabel(el) {
  const root = el.getRootNode();
  if (!(root instanceof ShadowRoot) || root.querySelectorAll(CONTROLS).length > 2) return '';
  return statedName(root.host) || labelText(root.host) || tidy(root.host.getAttribute('label') ?? root.host.getAttribute('title'));
}

/**
 * Finds the text that captions a field by lying next to it.
 * @param {Element} el
 * @param {boolean} follows Captions follow checkboxes, and precede other fields.
 */
function captionOf(el, follows) {
  const face = faceOf(el) ?? el;
  const box = face.getBoundingClientRect();
  const range = document.createRange();
  let best = { text: '', distance: 160 };
  /** @param {Node} node */
  const consider = (node) => {
    const labelled = node instanceof HTMLLabelElement && node.control;
    if (node instanceof Element && (node.matches(CONTROLS) || UNSPOKEN.has(node.localName) || (labelled && faceOf(labelled)))) return;
    if (node instanceof Element && (!isDrawn(node) || node.localName === 'table' || node.querySelector('input,select,textarea,button,table,[role=button],[role=toolbar]'))) return;
    const text = node instanceof Element ? tidy(contentOf(node, true)) : node instanceof Text ? tidy(node.data) : '';
    if (!/[\p{L}\p{N}]/u.test(text) || text.length > 100) return;
    range.selectNodeContents(node);
    const distance = captionDistance(range.getBoundingClientRect(), box, follows) + (node instanceof Element && node.matches('h1,h2') ? 60 : 0);
    if (distance < best.distance) best = { text, distance };
  };
  let inner = face;
  for (let depth = 0, outer = parentOf(inner); outer && depth < 5 && !best.text; depth++, outer = parentOf(inner)) {
    const siblings = childrenOf(outer);
    const at = siblings.indexOf(inner);
    siblings.slice(Math.max(0, at - 12), at + 12).filter((node) => node !== inner).forEach(consider);
    if (inner instanceof HTMLTableCellElement && !follows && (!best.text || columnHeading(inner))) return columnHeading(inner) || cellAbove(inner);
    inner = outer;
  }
  return best.text.replace(/\s*[:*]+$/, '');
}

/**
 * @param {DOMRect} text
 * @param {DOMRect} field
 * @param {boolean} follows
 */
function captionDistance(text, field, follows) {
  if (text.top < field.bottom && text.bottom > field.top) {
    if (text.right <= field.left + 4) return (field.left - text.right) / 8 + (follows ? 30 : 0);
    return text.left >= field.right - 4 ? (text.left - field.right) / 8 + (follows ? 0 : 60) : 10;
  }
  const above = text.bottom <= field.top + 4 && text.left < field.right && text.right > field.left - 80;
  return above ? 20 + field.top - text.bottom : Infinity;
}

/** @param {HTMLTableCellElement} cell */
function columnHeading(cell) {
  const head = cell.closest('table')?.rows[0];
  const isHeader = head && head !== cell.parentElement && !head.querySelector('input,select,textarea') && head.cells[cell.cellIndex]?.localName === 'th';
  return isHeader ? shorten(tidy(head.cells[cell.cellIndex].innerText), 100) : '';
}

/** @param {HTMLTableCellElement} cell */
function cellAbove(cell) {
  const above = cell.parentElement?.previousElementSibling?.children[cell.cellIndex];
  return above ? shorten(tidy(contentOf(above, true)), 100) : '';
}

const ICON_CLASS = /(?:^|[\s#])(?:fa|bi|mdi|ti|ri|pi|ph|lucide|octicon|glyphicon|icon|ico|icons?-?\w*)[-_]+(?!(?:solid|regular|light|fw|lg|sm|xs|\dx|button|btn|only|wrapper)\b)([a-z][\w-]*)/i;

/**
 * Guesses what a wordless control is for, from its icon's or its own identifiers.
 * @param {Element} el
 */
function iconName(el) {
  for (const part of [el, ...[...el.querySelectorAll('*')].slice(0, 6)]) {
    const tip = ['data-tooltip', 'data-tooltip-content', 'data-tip', 'data-title', 'data-original-title', 'data-bs-original-title', 'data-icon', 'title']
      .map((name) => tidy(part.getAttribute(name))).find(Boolean);
    const icon = ICON_CLASS.exec(`${part.getAttribute('class')} ${part.localName === 'use' ? part.getAttribute('href') ?? part.getAttribute('xlink:href') : ''}`)?.[1];
    const drawn = ['::before', '::after'].map((pseudo) => tidy(/^"(.+)"$/.exec(getComputedStyle(part, pseudo).content)?.[1])).find(Boolean);
    const file = part instanceof HTMLImageElement ? /([a-z][\w-]*)\.\w+(?:\?|$)/i.exec(part.getAttribute('src') ?? '')?.[1] : '';
    const found = tip || drawn || (icon || file)?.replace(/[-_]+/g, ' ');
    if (found) return shorten(found, 40);
  }
  const handle = el.getAttribute('data-testid') || el.getAttribute('name') || el.id || el.getAttribute('href') || tellingClass(el);
  return shorten(tidy(handle), 40);
}

/**
 * Returns the class that sets an element apart from its neighbour, or else its last.
 * @param {Element} el
 */
function tellingClass(el) {
  const classes = [...el.classList];
  const twin = [el.previousElementSibling, el.nextElementSibling].find((other) => other?.localName === el.localName && classes.some((name) => other.classList.contains(name)));
  return (twin && classes.find((name) => !twin.classList.contains(name) && !CHOSEN_CLASS.test(name))) || classes.at(-1);
}
