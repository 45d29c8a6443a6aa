// Widget libraries paint a field out of several elements, each of which listens
// or points. These are not controls of their own.

const ACTING_ROLES = setOf('clickable hoverable draggable dropzone item canvas');

/**
 * Says whether a part only repeats, or decorates, the field beside it.
 * @param {Part} part
 * @param {Part | undefined} field
 */
function echoes(part, field) {
  if (!field || !(FIELD_ROLES.has(field.role) || TOGGLE_ROLES.has(field.role))) return false;
  if (part.text === field.text || (part.el.localName === 'label' && field.text.includes(part.text))) return true;
  return part.el.classList.contains(part.text) && (overlaps(part.box, field.box) || Boolean(parentOf(field.el)?.contains(part.el)));
}

/** @type {(el: Element, text: string) => boolean} */
const isLineNumber = (el, text) => /^\d+$/.test(text) && el.closest('[aria-hidden=true]:is([class*=gutter],[class=margin])') !== null;

const ALIKE_SHOWN = 3;

/**
 * Shortens a long run of wordless shapes, such as a chart's, to its start and a count.
 * @param {Part[]} parts
 */
function foldShapes(parts) {
  /** @type {Part[]} */
  const kept = [];
  for (let start = 0, end = 1; start < parts.length; start = end++) {
    const first = parts[start];
    const isShape = ACTING_ROLES.has(first.role) && first.el.classList.contains(first.text);
    while (isShape && parts[end]?.role === first.role && parts[end].text === first.text) end++;
    if (end - start <= 4 * ALIKE_SHOWN) kept.push(...parts.slice(start, end));
    else kept.push(...parts.slice(start, start + ALIKE_SHOWN), { ...parts[start + ALIKE_SHOWN], role: '', text: `(${end - start - ALIKE_SHOWN} more like it)` });
  }
  return kept;
}

/**
 * Drops the echoes of fields, and makes plain text of what lies inside code editors.
 * @param {Part[]} parts
 * @param {Element[]} editors
 */
function withoutEchoes(parts, editors) {
  return parts.filter((part, i) => {
    if (!ACTING_ROLES.has(part.role)) return true;
    const next = parts[i + 1];
    if (editors.some((editor) => editor.contains(part.el) || (part.role === 'dropzone' && part.el.contains(editor)))) {
      Object.assign(part, { role: '', state: '' });
      if (part.el.textContent.trim()) return true;
    } else if (!echoes(part, parts[i - 1]) && !echoes(part, next)) {
      return true;
    }
    if (next && next.gap !== '\n') Object.assign(next, { gap: part.gap, lead: part.lead });
    return false;
  });
}
