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

/**
 * Drops the echoes of fields, and makes plain text of what lies inside code editors.
 * @param {Part[]} parts
 * @param {Element[]} editors
 */
function withoutEchoes(parts, editors) {
  return parts.filter((part, i) => {
    if (!ACTING_ROLES.has(part.role)) return true;
    const next = parts[i + 1];
    if (editors.some((editor) => editor.contains(part.el))) {
      Object.assign(part, { role: '', state: '' });
      if (part.el.textContent.trim()) return true;
    } else if (!echoes(part, parts[i - 1]) && !echoes(part, next)) {
      return true;
    }
    if (next && next.gap !== '\n') Object.assign(next, { gap: part.gap, lead: part.lead });
    return false;
  });
}
