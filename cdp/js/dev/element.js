// The facts about one element that the page itself can give.

/** The element being inspected or edited. @type {Element} */
let chosen = document.documentElement;
/** @type {Animation | undefined} */
let glow;

/**
 * Chooses the element with this ref, or the first that a selector matches, drawn or not.
 * @param {number} ref
 * @param {string} selector
 * @returns {number} How many match.
 */
function choose(ref, selector) {
  let found;
  try {
    found = ref ? [resolve(ref)] : queryDeep(document, selector);
  } catch (error) {
    throw error instanceof DOMException ? new Refusal(`${JSON.stringify(selector)} is neither a ref nor a CSS selector`) : error;
  }
  if (found.length) chosen = found[0];
  return found.length;
}

/**
 * Chooses a node's element, and says whether it is in this document.
 * @param {Node} node
 */
function chooseNode(node) {
  if (node.ownerDocument !== document) return false;
  chosen = node instanceof Element ? node : (node.parentElement ?? document.documentElement);
  return true;
}

/**
 * Returns a selector that matches el alone within its tree.
 * @param {Element} el
 * @returns {string}
 */
function selectorOf(el) {
  const classes = [...el.classList].slice(0, 2).map((name) => `.${CSS.escape(name)}`);
  let own = CSS.escape(el.localName) + (el.id ? `#${CSS.escape(el.id)}` : classes.join(''));
  const parent = el.parentElement;
  if (!parent || /** @type {ParentNode} */ (el.getRootNode()).querySelectorAll(own).length === 1) return own;
  if ([...parent.children].some((other) => other !== el && other.matches(own))) own += `:nth-child(${[...parent.children].indexOf(el) + 1})`;
  return `${selectorOf(parent)} > ${own}`;
}

/**
 * Says what keeps a person from seeing or pressing an element, if anything does.
 * @param {Element} el
 */
function obstacleTo(el) {
  for (const [property, value] of [['display', 'none'], ['opacity', '0'], ['content-visibility', 'hidden']]) {
    const hider = nearest(el, (outer) => getComputedStyle(outer).getPropertyValue(property) === value);
    if (hider) return `hidden by ${property}: ${value} on ${selectorOf(hider)}`;
  }
  for (const [property, value] of [['visibility', 'hidden'], ['pointer-events', 'none']]) {
    /** @param {Element | null} outer */
    const has = (outer) => outer && getComputedStyle(outer).getPropertyValue(property) === value;
    const origin = has(el) && nearest(el, (outer) => !has(parentOf(outer)));
    if (origin) return `out of reach: ${property}: ${value} on ${selectorOf(origin)}`;
  }
  const inert = el.closest('[inert]');
  if (inert) return `out of reach: inert on ${selectorOf(inert)}`;
  const box = el.getClientRects()[0] ?? el.getBoundingClientRect();
  const middle = { x: box.left + box.width / 2, y: box.top + box.height / 2 };
  if (!box.width || !box.height) return 'it has no size';
  const hit = hitAt(middle);
  if (!hit) return 'off the screen';
  if (holds(el, hit)) return '';
  if (holds(hit, el)) return `clipped, or behind ${selectorOf(hit)}`;
  const { position, zIndex, opacity } = getComputedStyle(hit);
  return `covered by ${selectorOf(hit)} (position: ${position}; z-index: ${zIndex}; opacity: ${opacity})`;
}

/** @param {Element} el */
function handlersAbove(el) {
  const found = [];
  for (let outer = parentOf(el); outer && found.length < 3; outer = parentOf(outer)) {
    const types = listenersOn(outer).match(/(?<= )(click|submit|input|change|keydown)(?= )/g);
    if (types) found.push(`${types.join(', ')} on ${selectorOf(outer)}`);
  }
  return found;
}

/** @param {string[]} properties */
function elementFacts(properties) {
  glow?.cancel();
  const style = getComputedStyle(chosen);
  const { x, y, width, height } = chosen.getBoundingClientRect();
  const edges = ['margin', 'border-width', 'padding'].map((name) => [name, style.getPropertyValue(name)]).filter(([, value]) => value !== '0px');
  return {
    selector: selectorOf(chosen),
    html: chosen.outerHTML.slice(0, 100_000),
    box: [`${Math.round(width)}×${Math.round(height)} at ${Math.round(x)},${Math.round(y)}`, ...edges.map((edge) => edge.join(' '))].join('; '),
    obstacle: obstacleTo(chosen),
    computed: properties.map((name) => `${name}: ${style.getPropertyValue(name) || '(none)'}`),
    above: handlersAbove(chosen),
  };
}

/** An animation outlines it without touching the DOM. */
function highlight() {
  chosen.scrollIntoView({ block: 'nearest', behavior: 'instant' });
  const outline = { outline: '3px solid #ff3d81', outlineOffset: '2px' };
  glow = chosen.animate([outline, outline], 5000);
}
