// Facts about controls and pages, for the gate and for handing over.

const FIELDS = 'input:not([type=hidden],[type=submit],[type=button],[type=reset],[type=image]),select,textarea,[contenteditable]:not([contenteditable=false]),[role=textbox]';
const MOST_FIELDS = 200;

/**
 * Returns the form that el belongs to or, lacking one, the nearest group of fields.
 * @param {Element} el
 */
function groupOf(el) {
  const form = /** @type {HTMLInputElement} */ (el).form ?? nearest(el, (outer) => outer.localName === 'form');
  if (form) return form;
  let depth = 0;
  const group = nearest(parentOf(el), (outer) => ++depth > 6 || outer.matches(`${ROWS},nav`) || outer.querySelector(FIELDS));
  return depth <= 6 ? group : null;
}

/** @param {Element} el */
const submitsForm = (el) => (el instanceof HTMLButtonElement || el instanceof HTMLInputElement) && /submit|image/.test(el.type) && el.form !== null;

/**
 * @param {Element} group
 * @param {Element} el
 */
function describeForm(group, el) {
  const isForm = group instanceof HTMLFormElement;
  const outside = isForm && group.getAttribute('id') ? document.querySelectorAll(`[form="${CSS.escape(group.getAttribute('id') ?? '')}"]`) : [];
  const members = [...queryDeep(group, `${FIELDS},button,input`), ...outside];
  const submit = submitsForm(el) ? el : members.find(submitsForm);
  const fields = members.filter((field) => field.matches(FIELDS) && !field.matches('[type=radio]:not(:checked)') && faceOf(field)).slice(0, MOST_FIELDS).map((field) => {
    const role = roleOf(field);
    const label = nameOf(field, role);
    const value = TOGGLE_ROLES.has(role) ? String(isChecked(field)) : valueOf(field, label);
    return { label, name: field.getAttribute('name') ?? '', value, secret: secretKind(field, label), typed: isTextInput(field) && value !== MASK, hidden: false };
  });
  for (const field of isForm ? members.filter((member) => member.matches('input[type=hidden][name]')).slice(0, MOST_FIELDS) : []) {
    const { name, value } = /** @type {HTMLInputElement} */ (field);
    fields.push({ label: '', name, value: shorten(value, 300), secret: '', typed: true, hidden: true });
  }
  if (!isForm && !fields.length) return null;
  return {
    action: isForm ? URL.parse(submit?.getAttribute('formaction') ?? group.getAttribute('action') ?? '', document.baseURI)?.href ?? '' : '',
    method: isForm ? (submit?.getAttribute('formmethod') ?? group.getAttribute('method') ?? 'get').toUpperCase() : '',
    submit: submit ? nameOf(submit, 'button') : '',
    fields,
  };
}

/**
 * @param {Element} el
 * @param {boolean} withForm
 */
function describeControl(el, withForm) {
  // Pressing text inside a control presses the control.
  if (!roleOf(el)) el = nearest(el, roleOf) ?? /** @type {HTMLLabelElement | null} */ (el.closest('label'))?.control ?? el;
  const known = identities.get(el);
  const role = roleOf(el) || known?.role || 'text';
  const inert = el === document.body && !roleOf(el);
  const name = inert ? '' : shorten(nameOf(el, role), 300);
  const anchor = inert ? null : anchorOf(el, role);
  const link = nearest(el, (outer) => outer.matches(':any-link'));
  const group = withForm && !link && !inert ? groupOf(el) : null;
  return {
    role,
    name,
    shows: inert || FIELD_ROLES.has(role) ? '' : shorten(tidy(contentOf(el, true)), 300),
    context: anchor ? shorten(tidy(contentOf(anchor, true)), 300) : '',
    inDialog: nearest(el, (outer) => outer.matches('dialog,[role=dialog],[role=alertdialog],[aria-modal=true],.modal,.dialog')) !== null,
    frameURL: location.href,
    href: link ? URL.parse(link.getAttribute('href') ?? '', document.baseURI)?.href ?? '' : '',
    editable: takesText(el),
    secret: secretKind(el, name),
    search: role === 'searchbox' || el.closest('search,[role=search]') !== null,
    submits: submitsForm(el),
    enterSubmits: (el instanceof HTMLInputElement || el instanceof HTMLSelectElement) && el.form !== null,
    form: group && describeForm(group, el),
  };
}

const CHALLENGE_FRAMES = /recaptcha.*(bframe|size=normal|size=compact)|hcaptcha\.com.*frame=c|challenges\.cloudflare\.com|arkoselabs|captcha-delivery/;

/** Says what stands between the agent and the page, if only a person may pass it. */
function wallOnPage() {
  /** @param {Element} el */
  const inSight = (el) => isDrawn(el) && overlaps(el.getBoundingClientRect(), screenArea());
  if ([...document.querySelectorAll('iframe')].some((frame) => CHALLENGE_FRAMES.test(frame.src) && inSight(frame))) return 'captcha';
  if ([...document.querySelectorAll('input:is([name*=captcha i],[id*=captcha i])')].some(inSight)) return 'captcha';
  const kinds = [...document.querySelectorAll(/** @type {'input'} */ ('input:not([type=hidden],[tabindex="-1"])'))].slice(0, 30).filter(inSight).map((field) => secretKind(field, labelText(field)));
  return kinds.includes('password') ? 'sign-in' : kinds.includes('code') ? 'code' : '';
}

/** Returns the text that the person has selected, which is never a secret field's. */
function selectedText() {
  const active = focused();
  return active instanceof HTMLInputElement && secretKind(active, nameOf(active, 'textbox')) ? '' : unlikeRefs(tidy(getSelection()?.toString()));
}
