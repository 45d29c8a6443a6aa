// Setting fields, and reading them back.

const KEY_EVENTS = / (keydown|keypress|keyup) /;

/**
 * Returns the field that a ref stands for, which may be inside it.
 * @param {number} ref
 */
function fieldOf(ref) {
  const el = resolve(ref);
  if (el.matches('input,select,textarea') || takesText(el)) return el;
  const inner = queryDeep(el, 'input,textarea,[contenteditable]').filter((field) => takesText(field) && faceOf(field));
  return inner.length === 1 && !floatsFrom(el, inner[0]) ? inner[0] : el;
}

/** @param {Element} el */
const floats = (el) => /absolute|fixed/.test(getComputedStyle(el).position);

/**
 * Says whether inner is in a list that has dropped down from el, as a filter box or an option is.
 * @param {Element} el
 * @param {Element} inner
 */
function floatsFrom(el, inner) {
  const popup = nearest(parentOf(inner), (outer) => outer === el || floats(outer));
  return popup !== null && popup !== el && holds(el, popup) && !encloses(el.getBoundingClientRect(), popup.getBoundingClientRect()) && popup.clientHeight > 1.5 * inner.clientHeight;
}

/**
 * Says how a field is to be set.
 * @param {number} ref
 */
function inspectField(ref) {
  beginAction();
  const el = (aimed = fieldOf(ref));
  const role = roleOf(el);
  if (isDisabled(el)) throw new Refusal(`${labelOf(ref)} is disabled`);
  const readonly = el.matches('[readonly],[aria-readonly=true]');
  let kind = 'other';
  if (el instanceof HTMLSelectElement) kind = 'select';
  else if (el instanceof HTMLInputElement && PICKED_TYPES.has(el.type)) kind = 'picked';
  else if (TOGGLE_ROLES.has(role) || el.hasAttribute('aria-pressed')) kind = 'toggle';
  else if (role === 'file') kind = 'file';
  else if (takesText(el) && !readonly) kind = 'text';
  else if (role === 'slider' || role === 'spinbutton') kind = 'stepper';
  else if (role === 'combobox' || el.hasAttribute('aria-haspopup')) kind = 'menu';
  if (readonly && kind !== 'menu') throw new Refusal(`${labelOf(ref)} is read-only; if it opens a picker, click it`);
  return {
    kind,
    label: labelOf(ref),
    checked: isChecked(el),
    number: Number(el.getAttribute('aria-valuenow')),
    suggests: role === 'combobox' && !el.hasAttribute('list'),
    // These need a real press to wake; any other field is as well reached by Tab.
    wantsPress: el !== focused() && (role === 'combobox' || !isTextInput(el) || faceOf(el) !== el || / (click|mousedown|pointerdown) /.test(listenersOn(el))),
  };
}

/**
 * Gives a field the focus and selects what it holds.
 * @param {number} ref
 * @param {boolean} pressed A press has just reached it, so the focus may be in a field that the press opened.
 */
async function focusField(ref, pressed) {
  if (pressed && !takesText(focused() ?? document.documentElement)) await settle(1000, 500);
  const active = focused();
  let el = pressed && active && takesText(active) ? active : null;
  if (!el) {
    const reached = await pointOn(() => fieldOf(ref), labelOf(ref));
    el = reached.el;
    if (window === top) pointAt(reached.point, reached.box);
    /** @type {HTMLElement} */ (el).focus({ preventScroll: true });
    // Leaving a field commits it, and the page may then sort or redraw its rows.
    if (active && active !== el && takesText(active) && isHeard(active, / (change|blur|focusout) /)) await afterQueued().then(() => resolve(ref));
  }
  aimed = el;
  if (pressed && !takesText(el)) throw new Refusal(`${labelOf(ref)} was clicked, but opened no field to type in`);
  if (focused() !== el && !isRichText(focused())) throw new Refusal(`${labelOf(ref)} does not take the focus`);
  const plain = isTextInput(el) && faceOf(el) === el;
  if (plain) /** @type {HTMLInputElement} */ (el).select();
  return {
    plain,
    code: faceOf(el) !== el && !(el instanceof HTMLInputElement),
    empty: plain && /** @type {HTMLInputElement} */ (el).value === '',
    multiline: !(el instanceof HTMLInputElement),
    oneCharacter: el instanceof HTMLInputElement && (el.maxLength === 1 || codeBoxes(el).length > 1),
    ownKeys: KEY_EVENTS.test(listenersOn(el)),
    hearsKeys: isHeard(el, KEY_EVENTS),
  };
}

/**
 * Returns the row of one-character boxes that starts at el.
 * @param {HTMLInputElement} el
 */
function codeBoxes(el) {
  /** @param {HTMLInputElement} box */
  const isBox = (box) => isTextInput(box) && box.offsetWidth > 0 && (box.maxLength === 1 || box.offsetWidth < 1.3 * box.offsetHeight);
  if (!isBox(el)) return [el];
  const group = nearest(el, (outer) => outer.querySelectorAll('input').length > 1);
  const boxes = [...(group?.querySelectorAll('input') ?? [el])].filter(isBox);
  return boxes.length > 2 ? boxes.slice(boxes.indexOf(el)) : [el];
}

/**
 * Moves to the nth box of a code, for pages that leave that to the person.
 * @param {number} n
 */
async function focusCodeBox(n) {
  await settle(0, 100);
  const box = aimed instanceof HTMLInputElement ? codeBoxes(aimed)[n] : undefined;
  box?.focus();
  box?.select();
  return Boolean(box);
}

/**
 * Compares what the field that was just set holds with what was meant. A secret never leaves the page.
 * @param {string} meant
 */
async function readBack(meant) {
  await afterQueued();
  const el = aimed?.isConnected ? aimed : focused();
  if (!el) return { exact: false, close: false, value: '' };
  const face = faceOf(el);
  let value = '';
  if (el instanceof HTMLInputElement) value = codeBoxes(el).map((box) => box.value).join('');
  else if (el instanceof HTMLTextAreaElement && face === el) value = el.value;
  else if (face instanceof HTMLElement) value = face.innerText;
  /** @param {string} text */
  const letters = (text) => folded(text).replace(/[^\p{L}\p{N}]/gu, '');
  // Code editors draw line numbers among the lines, and only the lines in sight.
  const drawn = face !== el && meant.split('\n').some((line) => letters(value).includes(letters(line)));
  const exact = drawn || (el instanceof HTMLInputElement ? value === meant : tidy(value) === tidy(meant));
  const close = exact || (letters(meant) ? letters(value).includes(letters(meant)) : !meant && !/[\p{L}1-9]/u.test(value));
  return { exact, close, value: value && secretKind(el, nameOf(el, 'textbox')) ? MASK : shorten(tidy(value), 200) };
}

/** @param {Element} el */
function announceChange(el) {
  el.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  el.dispatchEvent(new Event('change', { bubbles: true }));
}

/** @type {Record<string, string>} */
const PICKED_FORMATS = { date: '2031-03-09', time: '14:45', 'datetime-local': '2031-03-09T14:45', month: '2031-03', week: '2031-W10', color: '#1a2b3c', range: 'a number' };

/**
 * Sets a date, time, colour or range, whose keys depend on the browser's language.
 * @param {number} ref
 * @param {string} value
 */
async function setPicked(ref, value) {
  await focusField(ref, false);
  const el = /** @type {HTMLInputElement} */ (aimed);
  const before = el.value;
  el.value = value;
  const taken = el.type === 'range' ? Number(el.value) === Number(value) : el.type === 'color' ? el.value === value.toLowerCase() : el.value !== '' || value === '';
  if (!taken) {
    el.value = before;
    const limits = el.type === 'range' ? ` from ${el.min || 0} to ${el.max || 100} in steps of ${el.step || 1}` : '';
    throw new Refusal(`${labelOf(ref)} takes a value like ${PICKED_FORMATS[el.type]}${limits}`);
  }
  announceChange(el);
}

/**
 * Returns the items whose text best matches what was asked for.
 * @template T
 * @param {T[]} items
 * @param {string} wanted
 * @param {(item: T) => string[]} textsOfItem
 */
function bestMatches(items, wanted, textsOfItem) {
  const loose = folded(tidy(wanted));
  /** @type {((texts: string[]) => boolean)[]} */
  const tests = [
    (texts) => tidy(texts[0]) === tidy(wanted),
    (texts) => texts.some((text) => folded(tidy(text)) === loose),
    (texts) => loose !== '' && ` ${folded(tidy(texts[0])).replace(/[(),]/g, ' ')} `.includes(` ${loose} `),
  ];
  for (const [i, test] of tests.entries()) {
    const found = items.filter((item) => test(textsOfItem(item)));
    if (found.length) return i < 2 ? found.slice(0, 1) : found;
  }
  return [];
}

/** The options that a select is being set to. @type {HTMLOptionElement[]} */
let chosenOptions = [];

/**
 * Finds the options that values name in a native select, and gives it the focus. Returns all that could be chosen.
 * @param {number} ref
 * @param {string[]} values
 */
async function aimAtOptions(ref, values) {
  const el = /** @type {HTMLSelectElement} */ (fieldOf(ref));
  const usable = [...el.options].filter((option) => !option.matches(':disabled') && !option.hidden && option.style.display !== 'none');
  if (values.length !== 1 && !el.multiple) throw new Refusal(`${labelOf(ref)} takes exactly one value`);
  chosenOptions = values.map((value) => {
    const found = bestMatches([...el.options], value, (option) => [option.label, option.value]);
    if (found.length === 1 && usable.includes(found[0])) return found[0];
    const why = found.length === 1 ? `the option ${quote(value)} is disabled` : `there is no ${found.length ? 'single ' : ''}option ${quote(value)}`;
    const offered = found.length > 1 ? found : usable;
    throw new Refusal(`in ${labelOf(ref)}, ${why}; choose from: ${unlikeRefs(shorten(offered.map((option) => tidy(option.label)).join(', '), 1500))}`);
  });
  await focusField(ref, false);
  return usable;
}

/**
 * Starts setting a native select. Where it can, it leaves the last step to a real key, whose name it returns.
 * @param {number} ref
 * @param {string[]} values
 */
async function chooseOptions(ref, values) {
  const usable = await aimAtOptions(ref, values);
  const el = /** @type {HTMLSelectElement} */ (aimed);
  const at = usable.indexOf(chosenOptions[0]);
  // On macOS an arrow key opens the list instead of moving through it.
  if (el.multiple || usable.length < 2 || chosenOptions[0].selected || navigator.platform.startsWith('Mac')) return '';
  usable[at ? at - 1 : 1].selected = true;
  return at ? 'ArrowDown' : 'ArrowUp';
}

/** Finishes setting a select, if the key has not. */
function confirmOptions() {
  const el = /** @type {HTMLSelectElement} */ (aimed);
  if (!el.isConnected || [...el.options].every((option) => option.selected === chosenOptions.includes(option))) return;
  if (!chosenOptions.every((option) => option.isConnected)) return;
  for (const option of el.options) option.selected = chosenOptions.includes(option);
  announceChange(el);
}

/**
 * Looks for an option in whatever list is open, and aims at it if there is just one.
 * @param {string} wanted
 */
function findOption(wanted) {
  /** @param {Element} el */
  const shown = (el) => isDrawn(el) && !isDisabled(el);
  let options = queryDeep(document, '[role=option],[role^=menuitem],[role=treeitem]').filter(shown);
  if (!options.length) {
    const opened = [...changedElements].flatMap((el) => (el.isConnected && el !== document.body ? [el, ...el.querySelectorAll('*')] : []));
    options = [...new Set(opened)].filter((el) => el !== aimed && childrenOf(el).some((node) => node instanceof Text && tidy(node.data)) && shown(el));
  }
  // Another list may still be open, and some repeat the chosen items in the box itself.
  const box = aimed;
  const candidates = [options.filter((el) => box && floatsFrom(box, el)), options.filter((el) => !box || !holds(box, el))];
  options = candidates.find((some) => some.length) ?? options;
  const found = bestMatches(options, wanted, (el) => [contentOf(el, true), statedName(el)]);
  if (found.length === 1) aimed = found[0];
  const active = focused();
  return {
    found: found.length === 1,
    canFilter: active !== null && isTextInput(active) && !active.readOnly,
    offered: unlikeRefs(shorten((found.length ? found : options).map((el) => tidy(contentOf(el, true))).join(', '), 600)),
  };
}

/**
 * Says whether the list of the option that was just chosen still floats over the page.
 * @param {number} ref
 */
function isListOpen(ref) {
  if (!aimed?.isConnected) return fieldOf(ref).matches('[aria-expanded=true]');
  const popup = nearest(aimed, floats);
  return isDrawn(aimed) && popup !== null && !holds(popup, byRef.get(ref)?.element.deref() ?? popup);
}

/**
 * Aims at the file input that a ref is or holds, if there is one.
 * @param {number} ref
 */
function findFileInput(ref) {
  beginAction();
  const el = resolve(ref);
  if (isDisabled(el)) throw new Refusal(`${labelOf(ref)} is disabled`);
  const inner = el.matches('input[type=file]') ? [el] : queryDeep(el, 'input[type=file]');
  aimed = inner[0] ?? null;
  return { found: inner.length === 1, multiple: aimed?.hasAttribute('multiple') };
}

/** Says whether the aimed control is one that a press only opens. A press on a button or a link could do anything. */
function mayOpenField() {
  const role = aimed ? roleOf(aimed) : 'button';
  return !role || FIELD_ROLES.has(role) || Boolean(aimed?.matches('[aria-haspopup]:not([aria-haspopup=false]),[aria-expanded]'));
}

/**
 * Offers text to the focused element as a paste, and says whether the page took it.
 * @param {string} text
 * @param {string} html
 */
function offerPaste(text, html) {
  beginAction();
  const clipboardData = new DataTransfer();
  clipboardData.setData('text/plain', text);
  if (html) clipboardData.setData('text/html', html);
  const target = (aimed = focused() ?? document.documentElement);
  const taken = !target.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true, composed: true }));
  return { taken, heard: isHeard(target, / paste /), editable: takesText(target) };
}
