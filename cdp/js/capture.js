// Dressing the page for a picture: no overlay, no secrets, and refs if wanted.

/** @type {(() => void)[]} */
let undoCapture = [];

/** Writes each visible control's ref at its corner. */
function markRefs() {
  const layer = document.createElement('div');
  layer.style.cssText = 'all:initial;position:fixed;inset:0;pointer-events:none;z-index:2147483647';
  for (const [ref, identity] of byRef) {
    const el = identity.element.deref();
    const face = el && identities.get(el) === identity && faceOf(el);
    const spot = el && face && overlaps(face.getBoundingClientRect(), screenArea()) && openSpot(el, face).point;
    if (!face || !spot) continue;
    const box = face.getBoundingClientRect();
    const mark = layer.appendChild(document.createElement('span'));
    mark.textContent = String(ref);
    mark.style.cssText = `position:absolute;left:${Math.max(0, box.left - 4)}px;top:${Math.max(0, box.top - 9)}px;padding:0 2px;font:bold 11px/12px sans-serif;background:#ffe600;color:#000`;
  }
  document.documentElement.append(layer);
  undoCapture.push(() => layer.remove());
}

/**
 * @param {boolean} marks
 * @returns {number} Device pixels for each CSS pixel.
 */
function prepareCapture(marks) {
  concealOverlay(true);
  for (const field of queryDeep(document, 'input:not([type=password])')) {
    if (!isTextInput(field) || !field.value || !secretKind(field, nameOf(field, 'textbox'))) continue;
    // An animation changes how a field is drawn and leaves its markup alone.
    const blanked = field.animate({ color: ['transparent', 'transparent'], webkitTextFillColor: ['transparent', 'transparent'] }, { duration: 1e6 });
    undoCapture.push(() => blanked.cancel());
  }
  if (marks) markRefs();
  return devicePixelRatio;
}

function finishCapture() {
  for (const undo of undoCapture) undo();
  undoCapture = [];
  concealOverlay(false);
}
