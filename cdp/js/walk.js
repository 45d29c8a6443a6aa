// The walk over the page that every snapshot, search and reading comes from.

/**
 * @typedef {object} WalkOptions
 * @property {string} epoch
 * @property {boolean} [full] The whole page, not just the screen.
 * @property {boolean} [prose] Markdown without refs.
 * @property {boolean} [links] In prose, give each link's address.
 * @property {string} [query] Only the lines that match.
 * @property {Area} [screen] The part of this frame that is on screen, if not all.
 */

/**
 * @typedef {object} Scope What an element inherits from those around it.
 * @property {Area} reach Where content can be seen or scrolled to.
 * @property {Area} band Where content is wanted.
 * @property {Scope | null} anchor The scope that absolutely placed content gets.
 * @property {number[]} behind The background colour.
 * @property {number} opacity
 * @property {string} cursor
 * @property {boolean} muted Text here is already some control's name.
 * @property {boolean} oneLine
 * @property {boolean} veiled A veil may lie over this.
 * @property {{list: Element, role: string} | null} items A list whose items are listened for from around it.
 */

const UNDRAWN_TAGS = setOf('script style noscript template head meta link title option optgroup datalist defs symbol desc');
const SHADOW_HOSTS = setOf('div span section article aside header footer main nav p');
const EVERYWHERE = { left: -Infinity, top: -Infinity, right: Infinity, bottom: Infinity };
/** @type {Map<string | null, string>} */
const GRID_PARTS = new Map([['row', 'table-row'], ['cell', 'table-cell'], ['gridcell', 'table-cell'], ['columnheader', 'table-cell'], ['rowheader', 'table-cell']]);
const LONGEST_ITEM = 240;
/** A view takes only the part of a longer text that is near the screen. */
const LONG_TEXT = 1500;
const DEEPEST = 600;
/** Past these, reading a whole page would freeze it for many seconds. */
const MOST_ELEMENTS = 500000;
const MOST_CHARACTERS = 8000000;

/** @param {string} excess */
const tooLarge = (excess) => new Refusal(`this page has more than ${excess}, which is too much to take in whole; scroll through it, or open a smaller part`);

/** Elements already checked for a closed shadow root. @type {WeakSet<Element>} */
const inspected = new WeakSet();

class Walk extends Transcript {
  /** @param {WalkOptions} options */
  constructor(options) {
    super(options);
    /** @type {Element[]} */
    this.frames = [];
    /** Elements that may have a closed shadow root, which only the driver can open. @type {Element[]} */
    this.suspects = [];
    /** Counts hidden controls, which hovering over what holds them may reveal. */
    this.hiddenControls = 0;
    this.depth = 0;
    this.characters = 0;
    /** The boxes of code editors. @type {Element[]} */
    this.editors = [];
    /** Scripts listen for the pointer on behalf of the whole page, so any box may answer to it. */
    this.delegated = [window, document, document.documentElement, document.body].some((target) => target && / (click|mousedown|pointerdown|drop) /.test(listenersOn(target)));
    this.behindVeil = false;
    const { onScreen, veil } = options.full ? { onScreen: new Set(), veil: null } : sampleScreen();
    /** Elements to enter wherever their own box lies. @type {Set<Element>} */
    this.wanted = onScreen;
    this.veil = veil;
    /** @type {Set<Element>} */
    this.changed = options.full ? new Set() : takeChanged();
    /** @type {Set<Element>} */
    this.leadsToChange = new Set();
    for (const el of this.changed) nearest(el, (outer) => this.leadsToChange.has(outer) || !this.leadsToChange.add(outer));
  }

  run() {
    if (this.options.full && document.all.length > MOST_ELEMENTS) throw tooLarge(`${MOST_ELEMENTS} elements`);
    const height = innerHeight;
    const band = this.options.full ? EVERYWHERE : { ...EVERYWHERE, top: this.screen.top - height / 10, bottom: this.screen.bottom + height / 3 };
    const scope = { reach: pageReach(), band, anchor: null, behind: canvasColour(), opacity: 1, cursor: 'auto', muted: false, oneLine: false, veiled: this.veil !== null, items: null };
    if (document.documentElement) this.element(document.documentElement, scope);
    const parts = withoutEchoes(this.covers.length ? this.parts.filter((part, i) => !this.dropIfCovered(part, i)) : this.parts, this.editors);
    return splitLines(this.options.full ? parts : foldShapes(parts));
  }

  /**
   * @param {Element} el
   * @param {Scope} outer
   * @returns {boolean} Whether it was passed over for lying below the band.
   */
  element(el, outer) {
    const tag = el.localName;
    if (UNDRAWN_TAGS.has(tag) || el === overlayHost) return false;
    if (tag === 'br') {
      this.endLine(outer);
      return false;
    }
    const box = boxOf(el);
    const { full } = this.options;
    if (!full && this.changed.has(el)) outer = { ...outer, band: EVERYWHERE, veiled: false };
    if (!full && !this.wanted.has(el) && !this.leadsToChange.has(el) && box.height > 0) {
      if (box.top >= outer.band.bottom) return true;
      if (box.bottom <= outer.band.top && box.top + el.scrollHeight <= outer.band.top) return false;
      if (outer.veiled && box.width > 0) {
        const seen = intersect(box, this.screen);
        if (!holds(el, elementAt((seen.left + seen.right) / 2, (seen.top + seen.bottom) / 2))) {
          this.behindVeil = true;
          return false;
        }
        outer = { ...outer, veiled: false };
      }
    }
    const style = getComputedStyle(el);
    let { display } = style;
    const role = roleOf(el);
    const scope = display === 'none' ? null : this.enter(el, style, display, box, outer);
    if (!scope) {
      const field = display === 'none' ? null : el.matches('input,select,textarea') ? el : el.querySelector(':scope > input[role=combobox]');
      if (field && roleOf(field)) this.control(field, roleOf(field), box, outer);
      else if (box.height < 400 && (role || holdsOnlyControls(el))) this.hiddenControls++;
      return false;
    }
    if (++this.depth > DEEPEST) throw new Refusal(`this page nests its elements more than ${DEEPEST} deep, which is too deep to read`);
    const stated = el.getAttribute('role');
    display = GRID_PARTS.get(stated) ?? display;
    const block = !display.startsWith('inline') && display !== 'contents';
    if (block) this.startBlock(el, display, box, scope, outer);
    else if (display !== 'inline' && display !== 'contents') this.gap ||= ' ';
    const isDialog = tag === 'dialog' || stated === 'dialog' || stated === 'alertdialog';
    if (block && isDialog && isDrawn(el) && overlaps(box, scope.reach)) this.note(el, box, `Dialog: ${statedName(el)}`);
    // A field inside a combobox speaks for it.
    if (role && !(role === 'combobox' && el.querySelector('input[role=combobox]'))) this.widget(el, role, style, box, scope);
    else this.content(el, style, box, scope, outer);
    if (block) this.endBlock(el, display, box, outer);
    else if (display !== 'inline' && display !== 'contents') this.gap ||= ' ';
    this.depth--;
    return false;
  }

  /**
   * Returns the scope of an element's content, or null if none of it can be seen.
   * @param {Element} el
   * @param {CSSStyleDeclaration} style
   * @param {string} display
   * @param {Box} box
   * @param {Scope} outer
   * @returns {Scope | null}
   */
  enter(el, style, display, box, outer) {
    const scope = { ...outer };
    if (display === 'contents') return scope;
    scope.opacity *= Number(style.opacity);
    if (scope.opacity < 0.05 && !el.getAnimations().length) return null;
    const { position } = style;
    if (isClippedAway(style, position) || isPaintedOut(el, style, position)) return null;
    if (el === this.veil) scope.veiled = false;
    const paint = rgba(style.backgroundColor);
    scope.behind = blend(paint, outer.behind);
    if (position !== 'static') {
      if (position === 'fixed' && !(/** @type {HTMLElement} */ (el).offsetParent)) {
        scope.reach = screenArea();
        scope.band = EVERYWHERE;
      } else if (position === 'absolute' || position === 'fixed') {
        scope.reach = outer.anchor?.reach ?? pageReach();
        if (outer.anchor && outer.band !== EVERYWHERE) scope.band = outer.anchor.band;
        if (paint[3] === 1 && scope.opacity === 1 && box.height > 8 && this.covers.length < 40 && style.visibility === 'visible') this.covers.push({ el, box });
      }
      scope.anchor = scope;
    }
    if (display !== 'inline' && style.overflow !== 'visible' && el !== document.documentElement && (el !== document.body || scrollsByItself(el))) {
      scope.reach = reachInside(el, style, box, scope.reach);
      if (!this.options.full && scope.reach.bottom > box.bottom && el.scrollHeight > el.clientHeight + 1) {
        scope.band = intersect(scope.band, { ...EVERYWHERE, top: box.top, bottom: box.bottom + box.height / 3 });
      }
    }
    return scope;
  }

  /**
   * Adds a control if it, or whatever stands for it, can be seen.
   * @param {Element} el
   * @param {string} role
   * @param {Box} box
   * @param {Scope} scope
   */
  control(el, role, box, scope) {
    const face = faceOf(el);
    if (!face || face instanceof HTMLLabelElement) return;
    if (face !== el) box = boxOf(face);
    else if (!overlaps(box, scope.reach) || (scope.muted && role === 'textbox' && !takesText(el))) return;
    if (scope.muted && TOGGLE_ROLES.has(role) && nearest(parentOf(el), (outer) => TOGGLE_ROLES.has(roleOf(outer)))) return;
    if (face !== el && !(el instanceof HTMLInputElement)) this.editors.push(face);
    const name = nameOf(el, role);
    this.dropCaption(name);
    this.add(el, box, name, role, stateOf(el, role, name, this.options.full ? 20000 : 500));
  }

  /**
   * @param {Element} el
   * @param {string} role
   * @param {CSSStyleDeclaration} style
   * @param {Box} box
   * @param {Scope} scope
   */
  widget(el, role, style, box, scope) {
    const isField = FIELD_ROLES.has(role) || TOGGLE_ROLES.has(role);
    if (this.options.prose && !isField && !(el instanceof HTMLInputElement)) {
      const start = this.parts.length;
      this.children(el, style, box, scope);
      if (this.options.links && el instanceof HTMLAnchorElement && this.parts.length > start && el.protocol.startsWith('http')) {
        this.parts[start].text = `[${this.parts[start].text.trimStart()}`;
        this.parts[this.parts.length - 1].text += `](${el.href})`;
      }
      return;
    }
    if (isField) {
      const start = this.controls;
      this.control(el, role, box, scope);
      if (el.matches('input,select,textarea') || isRichText(el)) return;
      scope.muted = this.controls > start;
    } else {
      const drawn = box.width > 1 && box.height > 1 ? box : [...el.children].find((child) => isDrawn(child))?.getBoundingClientRect();
      if (drawn && style.visibility === 'visible' && overlaps(drawn, scope.reach)) {
        const name = nameOf(el, role);
        this.add(el, drawn, name, role, stateOf(el, role, name, 0) + unspokenText(el, name));
        scope.muted = true;
      }
    }
    scope.cursor = 'pointer';
    if (!scope.muted || shadowOf(el) || (el.firstElementChild && el.querySelector(`${CONTROLS},slot`))) this.children(el, style, box, scope);
  }

  /**
   * Handles any element that is not marked up as a control.
   * @param {Element} el
   * @param {CSSStyleDeclaration} style
   * @param {Box} box
   * @param {Scope} scope
   * @param {Scope} outer
   */
  content(el, style, box, scope, outer) {
    const tag = el.localName;
    const inSight = box.width > 1 && box.height > 1 && overlaps(box, scope.reach);
    if (tag === 'iframe' || tag === 'frame' || (tag === 'object' && /** @type {HTMLObjectElement} */ (el).contentWindow)) {
      if (inSight && box.width > 8 && box.height > 8 && style.visibility === 'visible') this.note(el, box, FRAME_MARK + (this.frames.push(el) - 1));
      return;
    }
    if (this.options.prose && (tag === 'nav' || el.getAttribute('role') === 'navigation')) return;
    if (scope.muted && el.matches(SUBLISTS)) scope.muted = false;
    if (tag === 'label' && this.label(/** @type {HTMLLabelElement} */ (el), box, scope)) return;

    const listeners = inSight && !scope.muted ? listenersOn(el) : '';
    const mayHost = listeners.includes('closed-root') || tag.includes('-') || (inSight && !el.firstElementChild && SHADOW_HOSTS.has(tag) && !el.textContent.trim());
    if (mayHost && !shadowOf(el) && (!inspected.has(el) || listeners.includes('closed-root'))) this.suspects.push(el);

    if (!this.options.prose) scope.cursor = style.cursor;
    const operable = inSight && !scope.muted && !this.options.prose && tag !== 'body' && tag !== 'html';
    this.delegated ||= listeners.length >= ROOT_LISTENERS || / (mousedown|pointerdown) /.test(listeners);
    const ownRole = operable ? actingRole(el, scope.cursor === outer.cursor ? '' : scope.cursor, listeners) : '';
    const role = ownRole || (operable && outer.items?.list === el.parentElement ? outer.items.role : '');
    const list = ownRole && ownRole !== 'draggable' ? listWithin(el, scope.cursor === 'pointer') : null;
    if (list) scope.items = { list, role: role === 'dropzone' ? 'item' : role };

    const start = { parts: this.parts.length, controls: this.controls, hidden: this.hiddenControls };
    if (inSight && (tag === 'img' || tag === 'svg') && !scope.muted && !role && box.width > 15 && style.visibility === 'visible') {
      const name = statedName(el);
      if (name) this.add(el, box, ` (image: ${name}) `);
    }
    if (inSight && !scope.muted && !role && !el.hasChildNodes()) this.attributeText(el, box, scope);
    this.children(el, style, box, scope);
    if (operable) {
      const holdsControls = this.controls > start.controls;
      const holdsOnlyText = !holdsControls && this.parts.length > start.parts;
      const reveals = holdsOnlyText && this.hiddenControls > start.hidden && box.height < 120;
      // A listener around a list is for its items, or for the controls in them.
      const acts = role && (!list || role === 'dropzone') && (ownRole || role === 'item' || !holdsControls || scope.cursor === 'pointer');
      const actingAs = acts || reveals ? role || 'hoverable' : this.delegated && holdsOnlyText && isTile(el, style, box) ? 'item' : '';
      if (actingAs && style.visibility === 'visible') {
        this.actingControl(el, actingAs, box, start.parts, holdsControls);
        if (reveals) this.hiddenControls = start.hidden;
      }
    }
    if (scope.band !== outer.band && scope.band.bottom < outer.band.bottom && inSight) this.scrollNote(el, box);
  }

  /**
   * Adds text that a style draws from an attribute, as diffs do their signs and line numbers.
   * @param {Element} el
   * @param {Box} box
   * @param {Scope} scope
   */
  attributeText(el, box, scope) {
    const data = el.getAttributeNames().flatMap((name) => (name.startsWith('data-') && el.getAttribute(name)) || []);
    const values = data.filter((value) => value.length < 8).map((value) => `"${value}"`);
    for (const pseudo of values.length ? ['::before', '::after'] : []) {
      const style = getComputedStyle(el, pseudo);
      const drawn = values.includes(style.content) && style.display !== 'none' && style.visibility === 'visible';
      if (drawn && isLegible(el, style, scope.behind, scope.opacity * Number(style.opacity))) this.add(el, box, squeeze(style.content.slice(1, -1)));
    }
  }

  /**
   * A label is its control's name, and stands for a control that is not drawn.
   * @param {HTMLLabelElement} label
   * @param {Box} box
   * @param {Scope} scope
   * @returns {boolean} Whether the label has been dealt with.
   */
  label(label, box, scope) {
    const { control } = label;
    const face = control && faceOf(control);
    if (!control || !face) return false;
    const role = roleOf(control);
    const name = nameOf(control, role);
    if (face === label && overlaps(box, scope.reach)) this.add(control, box, name, role, stateOf(control, role, name, 500));
    scope.muted = name.includes(tidy(contentOf(label, true, control)));
    scope.cursor = 'pointer';
    this.children(label, getComputedStyle(label), box, scope);
    return true;
  }

  /**
   * Turns the parts from start on into a control, or leads them with one if they hold others.
   * @param {Element} el
   * @param {string} role
   * @param {Box} box
   * @param {number} start
   * @param {boolean} holdsControls
   */
  actingControl(el, role, box, start, holdsControls) {
    const inside = this.parts.slice(start);
    const isPane = el.localName !== 'canvas' && role !== 'dropzone' && box.height > 300 && box.width > innerWidth / 2;
    if (isPane || inside.some((part) => part.text.startsWith(FRAME_MARK))) return;
    if (!inside.length) {
      const name = nameOf(el, role);
      if (role !== 'hoverable') this.add(el, box, name, el.localName === 'canvas' ? 'canvas' : role);
      return;
    }
    const words = inside.filter((part) => !part.role && !part.text.startsWith(' (image: '));
    const text = plainText(words);
    if (!holdsControls && text.length <= LONGEST_ITEM && !inside.some((part) => part.gap.includes('|') && part !== inside[0])) {
      this.parts.length = start;
      const name = statedName(el) || text || nameOf(el, role);
      this.parts.push({ ...inside[0], el, role, text: name, state: stateOf(el, role, name, 0) + (name.includes(text) ? '' : ` shows ${quote(text)}`) });
    } else {
      const title = words.find((part) => /[\p{L}\p{N}]/u.test(part.text));
      if (role === 'hoverable' || (title && title.text.length > LONGEST_ITEM) || (!title && role !== 'dropzone') || (inside.length > 30 && role !== 'dropzone')) return;
      if (title) Object.assign(title, { el, role, text: tidy(title.text) });
      else this.parts.splice(start, 0, { ...inside[0], el, role, text: statedName(el), state: '' });
    }
    this.controls++;
  }

  /**
   * @param {Element} el
   * @param {CSSStyleDeclaration} style
   * @param {Box} box
   * @param {Scope} scope
   */
  children(el, style, box, scope) {
    const tag = el.localName;
    const shut = tag === 'details' && !el.hasAttribute('open');
    /** @type {boolean | undefined} */
    let legible;
    /** @type {boolean | undefined} */
    let keepsLines;
    let passedOver = 0;
    if ((box.height === 0 && style.contentVisibility === 'hidden') || tag === 'canvas') return;
    const leafText = isLeaf(el) ? el.textContent : null;
    for (const child of leafText !== null && leafText.length <= LONG_TEXT ? [leafText] : childrenOf(el)) {
      if (child instanceof Element) {
        if (shut && child.localName !== 'summary') continue;
        // A long run of siblings below the band will not come back up.
        if (passedOver > 40 && !this.wanted.has(child) && !this.leadsToChange.has(child) && child.nextElementSibling) continue;
        passedOver = this.element(child, scope) ? passedOver + 1 : 0;
        continue;
      }
      const text = scope.muted || shut ? '' : textOf(child);
      if (/\S/.test(text)) {
        legible ??= style.visibility === 'visible' && style.contentVisibility !== 'hidden' && isLegible(el, style, scope.behind, scope.opacity);
        if (legible) this.text(text, child instanceof Text ? child : el, el, style, box, scope);
      } else if (text.includes('\n') && (keepsLines ??= style.whiteSpaceCollapse !== 'collapse')) {
        this.breakLines(el, box, scope, text.split('\n').length - 1);
      } else if (text) {
        this.gap ||= ' ';
      }
    }
  }

  /**
   * @param {string} text
   * @param {Text | Element} node What holds just this text.
   * @param {Element} el
   * @param {CSSStyleDeclaration} style
   * @param {Box} box
   * @param {Scope} scope
   */
  text(text, node, el, style, box, scope) {
    if (text.length < 6 && isLineNumber(el, text)) return;
    const whollySeen = box.height > 3 && box.height < 100 && box.width > 3 && encloses(scope.reach, box) && style.textIndent === '0px';
    if (!whollySeen) {
      this.range.selectNodeContents(node);
      box = boxOf(this.range);
      const seen = intersect(box, scope.reach);
      if (seen.right - seen.left <= 2 || seen.bottom - seen.top <= 3) return;
    }
    if (!overlaps(box, scope.band) && !this.leadsToChange.has(el)) return;
    if (text.length > LONG_TEXT && node instanceof Text && !encloses(scope.band, box)) text = this.textWithin(node, scope.band);
    if ((this.characters += text.length) > MOST_CHARACTERS) throw tooLarge(`${MOST_CHARACTERS} characters`);
    if (!text.includes('\n') || style.whiteSpaceCollapse === 'collapse') {
      if (this.gap === '\n' && /^ {2}/.test(text) && style.whiteSpaceCollapse === 'preserve') this.verbatim(el, box, text);
      else this.add(el, box, squeeze(text));
      return;
    }
    const rows = text.split('\n');
    rows.forEach((row, i) => {
      const top = Math.max(box.top, scope.band.top) + (i * (Math.min(box.bottom, scope.band.bottom) - Math.max(box.top, scope.band.top))) / rows.length;
      if (i) this.breakLines(el, box, scope, !row && i < rows.length - 1 ? 2 : 1);
      if (row) this.verbatim(el, { left: box.left, right: box.right, top, bottom: top + 16 }, row);
    });
  }
}

/**
 * Returns a control's drawn text when its name leaves that out.
 * @param {Element} el
 * @param {string} name
 */
function unspokenText(el, name) {
  if (!el.firstElementChild && !el.hasAttribute('aria-label') && !el.hasAttribute('aria-labelledby')) return '';
  if (name.includes(tidy(el.textContent)) && !shadowOf(el)) return '';
  const drawn = tidy(contentOf(el, true));
  const spoken = name.toLowerCase();
  return (drawn.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).every((word) => spoken.includes(word)) ? '' : ` shows ${quote(drawn)}`;
}

/**
 * Tells a menu or a row of buttons from a sentence with a link in it.
 * @param {Element} el
 */
const holdsOnlyControls = (el) => el.querySelector('a[href],button') !== null && !childrenOf(el).some((child) => /\p{L}/u.test(textOf(child)));
