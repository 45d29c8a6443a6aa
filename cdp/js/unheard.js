// Setting fields without keys or presses, where no script could tell the difference.
// Real input costs round trips and a drawn frame for each field.

const ENTRY_EVENTS = / (key\w+|beforeinput|textInput|input|change|focus|focusin|blur|focusout) /;
const PRESS_EVENTS = / (click|(mouse|pointer)(down|up|over|enter)) /;

/**
 * @typedef {object} Entry
 * @property {number} ref
 * @property {string} value
 * @property {boolean} [checked] What the value means to a checkbox, if anything.
 */

/**
 * Sets entries in order, for as long as nobody listens to their fields. Returns how many are
 * done and, if it has begun on one more, what the driver needs to finish that with real input.
 * @param {Entry[]} entries
 * @param {number} deadline The driver cannot stop this work, so it gives the time after which nothing may be set.
 * @param {number} longest The same as a length of time, as a remote browser's clock may be slow.
 */
async function setUnheard(entries, deadline, longest) {
  beginAction();
  const until = Math.min(deadline, Date.now() + longest);
  // The probe's own listeners show that it can list a page's. Leaving the present field must run none either.
  const isQuiet = listenersOn(performance) !== '' && !isHeard(focused(), ENTRY_EVENTS);
  let done = 0;
  try {
    for (const entry of entries) {
      const el = fieldOf(entry.ref);
      const maySet = () => isQuiet && Date.now() < until && !isHeard(el, ENTRY_EVENTS);
      // A listener could open a dialog, and the count would be lost with this call.
      if (done && !maySet()) break;
      const next = await startField(entry, maySet);
      if (next) return { done, next };
      done++;
    }
  } catch (error) {
    // The driver asks again, and hears the refusal then.
    if (!done || !(error instanceof Refusal)) throw error;
  }
  return { done };
}

/**
 * Sets a field and returns null, or else describes it.
 * @param {Entry} entry
 * @param {() => boolean} maySet
 */
async function startField({ ref, value, checked }, maySet) {
  const field = inspectField(ref);
  const el = /** @type {HTMLInputElement} */ (aimed);
  if (field.kind === 'text' && !field.wantsPress) {
    const focus = await focusField(ref, false);
    // The browser checks the least length of only what a person has typed, and marks only that as invalid.
    const insertable = focus.plain && !focus.oneCharacter && !field.suggests && el.minLength < 1 && /^\P{Cc}+$/u.test(value);
    if (!insertable || !maySet() || !document.execCommand('insertText', false, value)) return { ...field, focus };
    return el.value === value && el.validity.valid ? null : field;
  }
  if (field.kind === 'select' && maySet()) {
    await aimAtOptions(ref, [value]);
    if (!maySet()) return field;
    confirmOptions();
    return null;
  }
  const isNativeToggle = el.matches('input:is([type=checkbox],[type=radio])') && faceOf(el) === el;
  if (isNativeToggle && checked === !field.checked && maySet() && !isHeard(el, PRESS_EVENTS)) {
    await focusField(ref, false);
    if (maySet()) el.click();
    return el.checked === checked ? null : field;
  }
  return field;
}
