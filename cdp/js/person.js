// Reports every real press and key to the driver. Its input and a person's look
// alike here; it tells them apart by what it has sent.

const MODIFIER_KEYS = setOf('Shift Control Alt AltGraph Meta CapsLock');

/**
 * @param {string} input
 * @param {string} detail
 */
function report(input, detail, button = '') {
  /** @type {any} */ (globalThis).yokeReport?.(JSON.stringify({ input, detail, button }));
}

/** @param {PointerEvent} event */
function onPointerDown(event) {
  if (!event.isTrusted) return;
  const target = expected ? null : elementAt(event.clientX, event.clientY);
  if (overlayHost && event.target === overlayHost) report('pointer', '', overlayButtonAt(event.clientX, event.clientY) || 'label');
  else report('pointer', target && (nearest(target, roleOf) || identities.has(target)) ? `clicked ${describeBriefly(target)}` : 'clicked the page');
}

/**
 * Names the field but never the key, which may be part of a secret.
 * @param {KeyboardEvent} event
 */
function onKeyDown(event) {
  if (!event.isTrusted || MODIFIER_KEYS.has(event.key)) return;
  const field = actionBegan ? null : focused();
  if (event.key === 'Enter') report('key', 'pressed Enter');
  else report('key', field && takesText(field) ? `typed in ${describeBriefly(field)}` : 'pressed a key');
}

/** Adding a listener twice does nothing, and document.open() removes them all. */
function listenForInput() {
  addEventListener('pointerdown', onPointerDown, true);
  addEventListener('keydown', onKeyDown, true);
  for (const type of /** @type {const} */ (['pointerdown', 'mousedown', 'pointerup', 'mouseup', 'click', 'auxclick', 'dblclick', 'contextmenu'])) {
    addEventListener(type, vetPress, true);
  }
}
