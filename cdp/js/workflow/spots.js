// Describes controls by their surroundings, so that a workflow can find them again.

const DIALOGS = 'dialog,[role=dialog],[role=alertdialog],[aria-modal=true]';
const REGIONS = `${DIALOGS},nav,aside,header,footer,search,fieldset,[role=navigation],[role=search],[role=banner],[role=contentinfo],[role=region],[role=complementary]`;
const MOST_TWINS = 200;

/** The drawn headings inside each element, for one call. @type {Map<Element, Element[]>} */
const headingsInside = new Map();

/**
 * Returns the heading that a person would say el is under or, lacking one, the name of its region.
 * @param {Element} el
 */
function sectionOf(el) {
  for (let outer = parentOf(el); outer; outer = parentOf(outer)) {
    const all = headingsInside.get(outer) ?? [...outer.querySelectorAll(HEADINGS)].filter((heading) => isDrawn(heading));
    headingsInside.set(outer, all);
    const above = all.findLast((heading) => {
      const region = heading.closest(`${REGIONS},form`);
      return heading.compareDocumentPosition(el) === Node.DOCUMENT_POSITION_FOLLOWING && (!region || holds(region, el));
    });
    const title = above ? tidy(contentOf(above, true)) : outer.matches(`${REGIONS},form,section`) ? labelledBy(outer) || statedName(outer) : '';
    if (title) return shorten(title, 100);
    if (outer.matches(REGIONS) && !outer.matches('fieldset')) return outer.getAttribute('role') ?? outer.localName;
  }
  return '';
}

/**
 * Returns a link's address, or the address and name under which a form sends a control.
 * @param {Element} el
 */
function leadsOf(el) {
  if (el instanceof HTMLAnchorElement) return /^https?:/.test(el.href) && el.getAttribute('href') !== '#' ? el.href : '';
  const { form } = /** @type {HTMLInputElement} */ (el);
  const name = el.getAttribute('name') ?? '';
  if (!(form instanceof HTMLFormElement) || !(name || submitsForm(el))) return '';
  const action = URL.parse(el.getAttribute('formaction') ?? form.getAttribute('action') ?? '', document.baseURI);
  const choice = name && el.matches('button,[type=radio],[type=checkbox],[type=submit]') && el.hasAttribute('value') ? `=${el.getAttribute('value')}` : '';
  return action ? `${action.origin}${action.pathname}#${name}${choice}` : '';
}

/**
 * @param {Element} el
 * @param {string} role
 * @param {string} name
 */
function spotOf(el, role, name) {
  const anchor = anchorOf(el, role);
  // An item of a list may have a heading of its own, but the page's main heading is no item's.
  const row = anchor?.matches(HEADINGS) ? (anchor.localName === 'h1' ? null : anchor.closest(ROWS)) : anchor;
  const own = textsOf(el);
  const shows = FIELD_ROLES.has(role) ? '' : shorten(tidy(contentOf(el, true)), 200);
  return {
    role,
    name: shorten(name, 200),
    shows: shows === name ? '' : shows,
    section: sectionOf(el),
    row: row && holds(row, el) ? textsOf(row).filter((text) => !own.includes(text) && text !== name).map((text) => shorten(text, 100)) : [],
    leads: shorten(leadsOf(el), 500),
    frame: window === top ? '' : location.href,
    dialog: nearest(el, (outer) => outer.matches(DIALOGS)) !== null,
    listed: nearest(parentOf(el), (outer) => outer.matches('[role=combobox],[role=listbox]')) !== null,
    secret: secretKind(el, name),
    checked: isChecked(el),
    submits: submitsForm(el),
  };
}

/**
 * @param {Element} el
 * @param {string} role
 * @param {string} name
 */
function spotWithTwins(el, role, name) {
  const isNative = roleOf(el) === role;
  /** @param {Element} other */
  const isTwin = (other) => (isNative ? roleOf(other) === role && nameOf(other, role) === name : tidy(other.textContent) === tidy(el.textContent));
  const others = queryDeep(document, isNative ? CONTROLS : CSS.escape(el.localName)).filter((other) => !holds(other, el) && !holds(el, other));
  const twins = others.filter((other) => isTwin(other) && faceOf(other)).slice(0, MOST_TWINS);
  return { ...spotOf(el, role, name), twins: twins.map((twin) => spotOf(twin, role, name)) };
}

/**
 * Describes the controls that refs name, leaving out any that has gone.
 * @param {number[]} refs
 * @param {boolean} withTwins
 */
function spotsOfRefs(refs, withTwins) {
  startPass();
  return refs.flatMap((ref) => {
    const identity = byRef.get(ref);
    const el = identity?.element.deref();
    return identity && el?.isConnected ? [{ ref, ...(withTwins ? spotWithTwins : spotOf)(el, identity.role, identity.name) }] : [];
  });
}

/** @param {string} colour */
function isRed(colour) {
  const [red, green, blue, alpha] = rgba(colour);
  return alpha > 0.5 && red - Math.max(green, blue) > 60 && Math.abs(green - blue) < 45;
}

/** Returns the error messages in sight. Pages also use alerts for good news, but do not draw that in red. */
function complaints() {
  return queryDeep(document, '[role=alert],[class*=error i],[class*=invalid i],[class*=negative i],[class*=danger i]')
    .filter((el) => !roleOf(el) && !el.querySelector('input,select,textarea') && isDrawn(el))
    .filter((el) => [el, ...el.children].map((part) => getComputedStyle(part)).some((style) => isRed(style.color) || isRed(style.backgroundColor)))
    .map((el) => shorten(tidy(contentOf(el, true)), 200))
    .filter((text) => /\p{L}{2}/u.test(text));
}
