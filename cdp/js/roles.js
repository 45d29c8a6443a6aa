// What kind of control an element is, and what state it is in.

const WIDGET_ROLES = setOf('button link checkbox radio switch tab menuitem menuitemcheckbox menuitemradio option treeitem textbox searchbox combobox spinbutton slider');
const FIELD_ROLES = setOf('textbox searchbox combobox listbox spinbutton slider date time datetime-local month week color file');
const TOGGLE_ROLES = setOf('checkbox radio switch menuitemcheckbox menuitemradio');
const PICKED_TYPES = setOf('date time datetime-local month week color range');
/** @type {Record<string, string>} */
const INPUT_ROLES = {
  button: 'button', submit: 'button', reset: 'button', image: 'button', checkbox: 'checkbox', radio: 'radio',
  range: 'slider', number: 'spinbutton', search: 'searchbox', file: 'file', hidden: '',
};
const CONTROLS = 'a[href],button,input,select,textarea,summary,[role],[contenteditable]';
/** A framework's root listens for everything, on behalf of what it holds: its list of types is this long. */
const ROOT_LISTENERS = 300;
const MASK = '•••';

/**
 * Returns a control's role, or '' for anything else.
 * @param {Element} el
 */
function roleOf(el) {
  const stated = el.getAttribute('role')?.split(' ')[0];
  if (stated && WIDGET_ROLES.has(stated)) return stated;
  switch (el.localName) {
    case 'a':
      return el.hasAttribute('href') && !(stated === 'presentation' && el.matches('[role=tab] > [tabindex="-1"]')) ? 'link' : '';
    case 'button':
    case 'summary':
      return 'button';
    case 'textarea':
      return 'textbox';
    case 'select': {
      const { multiple, size } = /** @type {HTMLSelectElement} */ (el);
      return multiple || size > 1 ? 'listbox' : 'combobox';
    }
    case 'input': {
      const { type, list } = /** @type {HTMLInputElement} */ (el);
      return INPUT_ROLES[type] ?? (PICKED_TYPES.has(type) ? type : list ? 'combobox' : 'textbox');
    }
    case 'body':
      if (document.designMode === 'on') return 'textbox';
  }
  return el.hasAttribute('contenteditable') && isRichText(el) && !isRichText(el.parentElement) ? 'textbox' : '';
}

/** @param {Element | null} el */
const isRichText = (el) => el instanceof HTMLElement && el.isContentEditable;

/**
 * @param {Element} el
 * @returns {el is HTMLInputElement | HTMLTextAreaElement}
 */
function isTextInput(el) {
  if (el instanceof HTMLTextAreaElement) return true;
  return el instanceof HTMLInputElement && /^(text|search|email|url|tel|password|number)$/.test(el.type);
}

/** @param {Element} el */
const takesText = (el) => isTextInput(el) || isRichText(el) || Boolean(/** @type {any} */ (el).editContext);

/** @param {Element} el */
const isDisabled = (el) => el.matches(':disabled') || el.closest('[aria-disabled=true],[inert]') !== null;

/** @param {Element} el */
function isChecked(el) {
  return el instanceof HTMLInputElement && /checkbox|radio/.test(el.type) && !(el.role === 'switch' && el.ariaChecked) ? el.checked : el.matches('[aria-checked=true],[aria-pressed=true]');
}

/** @type {[string, RegExp][]} */
const SECRET_WORDS = [
  ['password', /\b(pass ?(word|code|phrase|wd|wort)|pwd|mot de passe|contraseña|senha|wachtwoord|pin( code)?$|secret key|api key|(seed|recovery) phrase)\b|пароль|密码|密碼|パスワード|비밀번호/],
  ['card', /\b(cc (number|num|csc)|(credit |debit )?card ?(number|num|no)|cvv2?|cvc2?|csc|security code|kartennummer|numéro de carte|número de (la )?tarjeta)\b|カード番号|卡号/],
  ['code', /\b(one time (code|pass\w*)|t?otp|2fa|mfa|(verification|authentication|authenticator|sms|recovery|backup) code)\b|验证码|認証コード/],
  ['id', /\b(ssn|social security|passport (number|no)|national (id|insurance)|tax(payer)? id|driver'?s? licen[cs]e|aadhaar|cpf)\b/],
];
/** Fields stay secret when a "show password" button changes their type. @type {WeakMap<Element, string>} */
const knownSecrets = new WeakMap();

/**
 * Returns the kind of secret that a field is for, or ''.
 * @param {Element} el
 * @param {string} name
 */
function secretKind(el, name) {
  if (!(el instanceof HTMLInputElement) || !isTextInput(el)) return '';
  let kind = knownSecrets.get(el);
  if (kind) return kind;
  const group = el.maxLength === 1 ? tidy(el.closest('fieldset,[role=group],form')?.textContent).slice(0, 200) : '';
  const clues = [name, el.name, el.id, el.autocomplete, el.placeholder, group].map((clue) => clue.replace(/([a-z])([A-Z])/g, '$1 $2').replace(/[-_]+/g, ' ').toLowerCase());
  kind = SECRET_WORDS.find(([, words]) => clues.some((clue) => words.test(clue)))?.[0] ?? '';
  const dotted = el.type === 'password' || /disc|circle|square/.test(getComputedStyle(el).getPropertyValue('-webkit-text-security'));
  if (!kind && dotted) kind = 'password';
  if (kind) knownSecrets.set(el, kind);
  return kind;
}

/**
 * Returns what a field holds, with secrets masked.
 * @param {Element} el
 * @param {string} name
 * @returns {string}
 */
function valueOf(el, name) {
  if (el instanceof HTMLSelectElement) return [...el.selectedOptions].map((option) => tidy(option.label)).join(', ');
  if (el instanceof HTMLInputElement && el.type === 'file') return [...(el.files ?? [])].map((file) => file.name).join(', ');
  if (el instanceof HTMLInputElement || el instanceof HTMLTextAreaElement) return el.value && secretKind(el, name) ? MASK : el.value;
  return el.getAttribute('aria-valuetext') ?? el.getAttribute('aria-valuenow') ?? (el instanceof HTMLElement ? el.innerText.trim() : '');
}

/**
 * Returns a field's value for a view. In plain text, indents and blank lines are content: a model will type them back.
 * @param {Element} el
 * @param {string} name
 */
function spacedValue(el, name) {
  if (el instanceof HTMLTextAreaElement && faceOf(el) !== el) return ''; // An editor keeps scraps in its unseen field.
  const dropsDown = (/** @type {Element} */ child) => child.clientHeight > el.clientHeight && getComputedStyle(child).position === 'absolute';
  const list = el.matches('[role=combobox]') ? [...el.children].find(dropsDown) : undefined;
  const value = list ? contentOf(el, true, list) : valueOf(el, name);
  if (!value.trim() || !(isTextInput(el) || isCodeEditor(el))) return value.split(/\n+/).map(tidy).join('\n').trim();
  return value.replace(UNDRAWN, (mark) => (mark === '\n' || mark === '\t' ? mark : '')).replace(/ (?= )/g, KEPT_SPACE);
}

/**
 * Code editors draw only the lines in sight.
 * @param {Element} el
 */
const isCodeEditor = (el) => !(el instanceof HTMLInputElement) && (faceOf(el) !== el || el.matches('[contenteditable][spellcheck=false][data-language],.cm-content'));

/** @param {string} text */
const quote = (text) => `"${/["\\]/.test(text) ? text.replace(/["\\]/g, '\\$&') : text}"`;

const OPTIONS_SHOWN = 12;
const CHOSEN_CLASS = /(^|\s)((\S*--|is-|\w+-item-)?(active|selected|checked)|current|chosen|on)(\s|$)/;

/**
 * Returns what is written after a control's name.
 * @param {Element} el
 * @param {string} role
 * @param {string} name
 * @param {number} longestValue
 */
function stateOf(el, role, name, longestValue) {
  let state = '';
  if (FIELD_ROLES.has(role)) {
    const value = spacedValue(el, name);
    const hint = tidy(el.getAttribute('placeholder') ?? el.getAttribute('aria-placeholder'));
    if (value && (value !== name || takesText(el))) state += ` = ${quote(shorten(value, longestValue)).replaceAll('\n', '\\n').replaceAll('\t', '\\t')}`;
    else if (hint && hint !== name) state += ` hint ${quote(shorten(hint, 80))}`;
    if (takesText(el) && (value.length > longestValue || isCodeEditor(el))) state += ' (partly shown: amend{ref} reads it all, amend{ref,old,text} changes a part)';
    if (el instanceof HTMLSelectElement) {
      const options = [...el.options].filter((option) => !option.disabled && !option.hidden && !option.selected && option.label.trim());
      const more = options.length > OPTIONS_SHOWN ? `, ${options.length - OPTIONS_SHOWN} more` : '';
      if (options.length) state += ` (or ${options.slice(0, OPTIONS_SHOWN).map((option) => shorten(tidy(option.label), 60)).join(', ')}${more})`;
    }
    if (role === 'slider') state += ` (${el.getAttribute('aria-valuemin') ?? el.getAttribute('min') ?? 0} to ${el.getAttribute('aria-valuemax') ?? el.getAttribute('max') ?? 100})`;
    if (el.matches(':required,[aria-required=true]') && !value) state += ' required';
    if (el.matches('[readonly]') && role !== 'combobox') state += ' readonly';
    if (el.matches(':user-invalid,[aria-invalid=true]')) state += ` invalid ${tidy(/** @type {HTMLInputElement} */ (el).validationMessage)}`.trimEnd();
  } else if (TOGGLE_ROLES.has(role)) {
    state += el.matches('[type=checkbox]:indeterminate,[aria-checked=mixed]') ? ' mixed' : isChecked(el) ? ' checked' : ' unchecked';
  }
  if (role === 'link' && el.getAttributeNames().length === 1) return state;
  const expanded = el.localName === 'summary' ? String(el.parentElement?.hasAttribute('open')) : el.getAttribute('aria-expanded');
  if (expanded) state += expanded === 'true' ? ' open' : ' closed';
  else if (role === 'menuitem' && el.matches('[aria-haspopup]:not([aria-haspopup=false])')) state += ' has a submenu';
  const styledAsChosen = !expanded && !FIELD_ROLES.has(role) && !TOGGLE_ROLES.has(role) && (role === 'option' ? el.classList.contains('checked') : CHOSEN_CLASS.test(el.getAttribute('class') ?? ''));
  if (styledAsChosen && el.classList.contains('checked')) state += ' checked';
  else if (styledAsChosen || el.matches('[aria-selected=true],[aria-pressed=true],[aria-current]:not([aria-current=false])')) state += ' selected';
  if (isDisabled(el)) state += ' disabled';
  return state;
}

/**
 * Returns the role of an element that acts as a control without being marked up as one.
 * @param {Element} el
 * @param {string} cursor Its cursor, if that differs from its parent's.
 * @param {string} listeners
 */
function actingRole(el, cursor, listeners) {
  if (cursor === 'grab' || cursor === 'move' || el.getAttribute('draggable') === 'true') return 'draggable';
  if (cursor === 'pointer') return 'clickable';
  if (cursor.endsWith('-resize')) return '';
  if (listeners && listeners.length < ROOT_LISTENERS) {
    if (/ (drop|dragover) /.test(listeners)) return 'dropzone';
    if (/ (click|dblclick|contextmenu|mousedown|mouseup|pointerdown|pointerup) /.test(listeners)) return 'clickable';
    if (/ (mouseenter|mouseover|pointerenter) /.test(listeners) && !el.matches('tr,td,[role=row],[role=gridcell]')) return 'hoverable';
  }
  return /^\d/.test(el.getAttribute('tabindex') ?? '') || el.localName === 'canvas' ? 'clickable' : '';
}

/**
 * Returns what a person sees and points at for a control. Styled checkboxes hide
 * behind their label, and code editors keep an unseen field inside a drawn box.
 * @param {Element} el
 * @returns {Element | null}
 */
function faceOf(el) {
  const native = el.matches('input,select,textarea');
  const seeThrough = native && !isTextInput(el) && parentOf(el)?.checkVisibility(SHOWN);
  const editor = el instanceof HTMLTextAreaElement || Boolean(/** @type {any} */ (el).editContext);
  const wrapper = parentOf(el);
  const tucked = (editor && el.clientWidth < 24) || ((editor || native) && wrapper !== null && isShutBox(wrapper));
  if (!tucked && isDrawn(el, seeThrough ? { visibilityProperty: true } : SHOWN)) return el;
  if (el.matches('input:is([type=checkbox],[type=radio],[type=file],[type=range])')) {
    const label = el.matches('[type=range]') ? null : [...(/** @type {HTMLInputElement} */ (el).labels ?? [])].find((other) => isDrawn(other));
    const painted = wrapper && !el.matches('[type=file],[aria-hidden=true]') && el.checkVisibility({ visibilityProperty: true }) && wrapper.clientHeight < 48 && wrapper.clientWidth < 100;
    return label ?? (painted && isDrawn(wrapper) && wrapper.querySelectorAll('input').length === 1 ? wrapper : null);
  }
  const typedInto = editor || (isTextInput(el) && el.matches('[role=combobox]'));
  if (!typedInto || !el.checkVisibility({ visibilityProperty: true }) || el.matches('[aria-hidden=true]')) return null;
  const box = nearest(wrapper, (outer) => outer.clientWidth > 40 && outer.clientHeight > 12 && (editor || outer !== wrapper || isDrawn(outer)));
  if (!box || box.matches('body,form,main') || !isDrawn(box)) return null;
  return overlaps(box.getBoundingClientRect(), el.getBoundingClientRect()) || (!editor && box.clientHeight < 64) ? box : null;
}

/** @param {Element} el */
function isShutBox(el) {
  if (el.clientHeight > 1) return false;
  const { overflowY, display } = getComputedStyle(el);
  return overflowY === 'hidden' && display !== 'inline' && display !== 'contents' && el !== document.body;
}

/**
 * Returns el, or what it only wraps, if that holds a run of like items.
 * @param {Element} el
 * @param {boolean} pointed It has a pointer's cursor, so what it wraps is its own face.
 */
function listWithin(el, pointed) {
  let list = el instanceof HTMLTableElement ? (el.tBodies[0] ?? el) : el;
  while (!pointed && list.childElementCount === 1 && list.firstElementChild) list = list.firstElementChild;
  const first = list.firstElementChild;
  const isPhrase = first?.matches(pointed ? 'span' : 'span:not([class])');
  return first && isRepeated(first) && !isPhrase && !first.matches('b,i,br,td,svg,path,rect,circle,line,g') ? list : null;
}

/**
 * Says whether el is painted as a small box of its own, as cards and drop targets are.
 * @param {Element} el
 * @param {CSSStyleDeclaration} style
 * @param {Box} box
 */
function isTile(el, style, box) {
  if (box.height < 20 || box.height > 400 || !/^(div|li|span|section|ul)$/.test(el.localName) || el.textContent.length > 80 || el.hasAttribute('role')) return false;
  return rgba(style.backgroundColor)[3] > 0 || (style.borderTopWidth !== '0px' && style.borderLeftWidth !== '0px') || style.touchAction === 'none';
}
