// Edits that can be taken back. To revert one, it and all later ones are undone,
// newest first, and the later ones are made again.

/**
 * @typedef {object} Edit
 * @property {string} [css]
 * @property {string} [text]
 * @property {Record<string, string | null>} [attributes] Null removes one.
 * @property {string} [style]
 */

/** @typedef {{id: number, edit: Edit, el: Element, target: string, before: string, after: string, undo: () => void}} Patch */

/** @type {Patch[]} */
const patches = [];
let lastPatch = 0;

/** @param {string} css */
function addSheet(css) {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(css);
  if (![...sheet.cssRules].some((rule) => !/\{\s*\}$/.test(rule.cssText))) throw new Refusal('that CSS has no valid rule; write it as selector { property: value }');
  document.adoptedStyleSheets.push(sheet);
  return () => void (document.adoptedStyleSheets = document.adoptedStyleSheets.filter((other) => other !== sheet));
}

/**
 * The page's own nodes are kept, since its scripts may hold them.
 * @param {Element} el
 * @param {string} text
 */
function replaceText(el, text) {
  const children = [...el.childNodes];
  const [only] = children;
  if (children.length === 1 && only instanceof Text) {
    const { data } = only;
    only.data = text;
    return () => void (only.data = data);
  }
  el.replaceChildren(text);
  return () => el.replaceChildren(...children);
}

/**
 * @param {Element} el
 * @param {string} name
 * @param {(name: string) => void} change
 */
function changeAttribute(el, name, change) {
  const [attribute, value, order] = [el.getAttributeNode(name), el.getAttribute(name), [...el.attributes]];
  const { style } = /** @type {HTMLElement} */ (el);
  const declared = style?.cssText;
  change(name);
  // The browser writes the style attribute only once it is read, and puts it last then.
  el.getAttribute('style');
  return () => {
    if (!attribute) return el.removeAttribute(name);
    if (attribute.ownerElement) el.setAttributeNS(attribute.namespaceURI, attribute.name, String(value));
    else {
      attribute.value = String(value);
      el.removeAttribute(name);
      el.setAttributeNode(attribute);
      for (const later of order.slice(order.indexOf(attribute) + 1)) if (later.ownerElement) el.setAttributeNode(el.removeAttributeNode(later));
    }
    // A content security policy may keep a style attribute from taking effect.
    if (name === 'style' && style.cssText !== declared) style.cssText = declared;
  };
}

/**
 * @param {Element} el
 * @param {string} declarations
 */
function addStyle(el, declarations) {
  const parsed = new CSSStyleSheet();
  parsed.replaceSync(`*{${declarations}}`);
  const valid = /** @type {CSSStyleRule | undefined} */ (parsed.cssRules[0])?.style.cssText;
  if (!valid) throw new Refusal('that style has no valid declaration; write it as property: value');
  return changeAttribute(el, 'style', () => (/** @type {HTMLElement} */ (el).style.cssText += valid));
}

/**
 * Makes all of an edit or none of it.
 * @param {Patch} patch
 */
function applyPatch(patch) {
  const { el, edit } = patch;
  /** @type {(() => void)[]} */
  const undos = [];
  patch.undo = () => undos.toReversed().forEach((undo) => undo());
  const markup = () => (edit.css ? '' : edit.text == null ? /** @type {string} */ (el.outerHTML.match(/^<(?:[^>"]|"[^"]*")*>/)?.[0]) : el.outerHTML);
  patch.before = markup();
  try {
    if (edit.css) undos.push(addSheet(edit.css));
    if (edit.text != null) undos.push(replaceText(el, edit.text));
    for (const [name, value] of Object.entries(edit.attributes ?? {})) {
      undos.push(changeAttribute(el, name, () => (value === null ? el.removeAttribute(name) : el.setAttribute(name, value))));
    }
    if (edit.style) undos.push(addStyle(el, edit.style));
  } catch (error) {
    patch.undo();
    throw error instanceof DOMException ? new Refusal(`nothing was changed: ${error.message}`) : error;
  }
  patch.after = edit.css || markup();
}

/**
 * @param {number} id
 * @param {Edit} edit
 */
function addPatch(id, edit) {
  glow?.cancel();
  if (!edit.css && (chosen.localName === 'script' || (edit.text != null && chosen.matches('iframe,:has(script,iframe)')))) {
    throw new Refusal('an edit of a script, or one that removes a script or a frame, could not be taken back; choose a smaller element');
  }
  /** @type {Patch} */
  const patch = { id, edit, el: chosen, target: edit.css ? 'css' : selectorOf(chosen), before: '', after: '', undo() {} };
  applyPatch(patch);
  patches.push(patch);
  lastPatch = id;
}

/** @param {number} id */
function revertPatch(id) {
  const undone = patches.splice(patches.findIndex((patch) => patch.id === id));
  for (const patch of undone.toReversed()) patch.undo();
  for (const patch of undone.slice(1)) {
    applyPatch(patch);
    patches.push(patch);
  }
}

function listPatches() {
  const LONGEST = 100_000;
  return { last: lastPatch, patches: patches.map(({ id, target, before, after }) => ({ id, target, before: before.slice(0, LONGEST), after: after.slice(0, LONGEST) })) };
}
