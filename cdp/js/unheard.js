// Setting fields without keys or presses, where no script listens for them. Real
// input costs a round trip and a drawn frame for each field.

/** What real input would tell a script, and setting the field from here would not. @type {Record<string, RegExp>} */
const MISSED_EVENTS = {
  text: / (key\w+|beforeinput|textInput) /,
  select: / (key\w+|input|change) /,
  toggle: / (click|mouse(down|up|over|enter)|pointer(down|up|over|enter)|input|change) /,
};
/** Setting a field tells the page of these. A listener could open a dialog or leave, and the count of fields set would be lost. */
const TOLD_EVENTS = / (input|change|focus|focusin|blur|focusout) /;

/**
 * @typedef {object} Entry
 * @property {number} ref
 * @property {string} value
 * @property {boolean} [checked] What the value means to a checkbox, if anything.
 */

/**
 * Sets entries in order, for as long as each can be set from here. One that a script would hear of is set alone.
 * Returns how many are done and, if it stopped at one, how far it got with that.
 * @param {Entry[]} entries
 * @param {number} deadline The driver cannot stop this work, so it gives the time after which nothing may be set.
 * @param {number} longest The same as a length of time, as a remote browser's clock may be slow.
 */
async function setUnheard(entries, deadline, longest) {
  beginAction();
  const until = Math.min(deadline, Date.now() + longest);
  const mayGoOn = () => Date.now() < until;
  let done = 0;
  try {
    for (const entry of entries) {
      const alone = isHeard(fieldOf(entry.ref), TOLD_EVENTS);
      if (done && (alone || !mayGoOn())) break;
      const next = await startField(entry, mayGoOn);
      if (next) return { done, next };
      done++;
      if (alone) break;
    }
  } catch (error) {
    // The driver asks again, and hears the refusal then.
    if (!done || !(error instanceof Refusal)) throw error;
  }
  return { done };
}

/**
 * Sets a field, or returns what the driver needs to finish with it.
 * @param {Entry} entry
 * @param {() => boolean} mayGoOn
 */
async function startField({ ref, value, checked }, mayGoOn) {
  const field = inspectField(ref);
  const el = /** @type {HTMLInputElement} */ (aimed);
  // The probe's own listeners show that it can list them.
  const unheard = field.kind in MISSED_EVENTS && listenersOn(performance) !== '' && !isHeard(el, MISSED_EVENTS[field.kind]);
  if (field.kind === 'text' && !field.wantsPress) {
    const focus = await focusField(ref, false);
    const insertable = focus.plain && !focus.hearsKeys && !focus.oneCharacter && !field.suggests && /^\P{Cc}+$/u.test(value);
    // Unlike setting the value, this is an edit: it obeys the field's limits, and fires a trusted input event.
    const entered = unheard && insertable && focused() === el && mayGoOn() && document.execCommand('insertText', false, value);
    return entered && el.value === value && !isHeard(el, / input /) && hasNothingQueued() ? null : { ...field, focus, entered };
  }
  if (unheard && field.kind === 'select') {
    await aimAtOptions(ref, [value]);
    if (!mayGoOn()) return field;
    confirmOptions();
    return null;
  }
  if (unheard && field.kind === 'toggle' && el.matches('input:is([type=checkbox],[type=radio])') && faceOf(el) === el && checked !== undefined) {
    if (field.checked !== checked) await focusField(ref, false);
    if (el.checked !== checked && mayGoOn()) el.click();
    return el.checked === checked ? null : field;
  }
  return field;
}
