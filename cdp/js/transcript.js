// What a walk writes: parts of lines, broken where the page's layout breaks them.

class Transcript {
  /** @param {WalkOptions} options */
  constructor(options) {
    this.options = options;
    this.screen = options.screen ?? screenArea();
    /** What lies beyond these is far from the screen. */
    this.near = { top: -innerHeight / 10, bottom: this.screen.bottom + innerHeight / 3 };
    this.range = document.createRange();
    /** @type {Part[]} */
    this.parts = [];
    /** Opaque boxes that may lie over text. @type {{el: Element, box: Box}[]} */
    this.covers = [];
    this.gap = '\n';
    this.lead = '';
    /** Keeps the next text on the present line. */
    this.glued = false;
    /** @type {Box | null} */
    this.lastBlock = null;
    this.controls = 0;
  }

  /**
   * @param {Element} el
   * @param {Area} box
   * @param {string} text
   */
  add(el, box, text, role = '', state = '') {
    const zone = overlaps(box, this.screen) ? ON_SCREEN : box.top > this.near.bottom || box.bottom < this.near.top ? FAR : NEAR_SCREEN;
    this.parts.push({ el, text, role, state, gap: this.gap, lead: this.lead, box, zone });
    this.gap = this.lead = '';
    this.glued = false;
    if (role) this.controls++;
  }

  /** @param {Scope} scope */
  endLine(scope) {
    if (!this.glued && !scope.oneLine) this.gap = '\n';
    else this.gap ||= ' ';
  }

  /**
   * Ends a line of preformatted text. A reading keeps its blank lines, as it may be copied.
   * @param {Element} el
   * @param {Area} box
   * @param {Scope} scope
   * @param {number} breaks
   */
  breakLines(el, box, scope, breaks) {
    this.endLine(scope);
    for (let i = 1; i < Math.min(breaks, 4) && this.options.prose && !scope.oneLine; i++) this.note(el, box, BLANK_MARK);
  }

  /**
   * Adds a line that is not the page's own text.
   * @param {Element} el
   * @param {Area} box
   * @param {string} text
   */
  note(el, box, text) {
    this.gap = '\n';
    this.lead = '';
    this.add(el, box, text);
    this.gap = '\n';
  }

  /**
   * Short blocks that sit side by side share a line, as do a row's cells.
   * @param {Element} el
   * @param {string} display
   * @param {Box} box
   * @param {Scope} scope
   * @param {Scope} outer
   */
  startBlock(el, display, box, scope, outer) {
    const last = this.lastBlock;
    const isCell = display === 'table-cell';
    const beside = last !== null && box.height < 80 && last.height < 80 && box.left >= last.right - 2 && box.top < last.bottom && box.bottom > last.top;
    if (isCell && outer.oneLine) {
      // An empty cell still counts, or the columns after it would shift.
      if (el.previousElementSibling) this.gap = this.gap === '\n' ? '\n' : `${this.gap.includes('|') ? this.gap : ' '}| `;
      if (el.previousElementSibling && this.gap === '\n' && this.options.prose) this.lead += '| ';
    } else if (beside && !this.options.prose && this.parts.length && this.parts[this.parts.length - 1].box.top >= last.top - 2) {
      this.gap = ' ';
      this.glued = true;
    } else {
      this.endLine(outer);
    }
    this.lastBlock = null;
    const tag = el.localName;
    if (display === 'table-row') {
      scope.oneLine = box.height < 200;
      if (this.options.prose && scope.oneLine) this.lead = '| ';
    } else if (tag.length === 2 && /^h[1-6]$/.test(tag)) {
      this.lead = `${'#'.repeat(this.options.prose ? Number(tag[1]) : 1)} `;
    } else if (this.options.prose && tag === 'li') {
      this.lead = el.parentElement instanceof HTMLOListElement ? `${[...el.parentElement.children].indexOf(el) + el.parentElement.start}. ` : '- ';
    } else if (this.options.prose && tag === 'pre') {
      this.note(el, box, '```');
    }
  }

  /**
   * @param {Element} el
   * @param {string} display
   * @param {Box} box
   * @param {Scope} outer
   */
  endBlock(el, display, box, outer) {
    if (this.options.prose && el.localName === 'pre') this.note(el, box, '```');
    if (this.options.prose && el instanceof HTMLTableRowElement && el.rowIndex === 0 && box.height < 200 && box.height > 0 && el.cells.length > 1) {
      this.note(el, box, '|---'.repeat(el.cells.length));
    }
    if (!outer.oneLine) this.lead = '';
    if (display === 'table-row' && !outer.oneLine) this.glued = false;
    if (this.glued && !outer.oneLine) {
      this.glued = false;
      this.gap = '\n';
    }
    this.endLine(outer);
    this.lastBlock = box;
  }

  /**
   * Drops text that only repeats the name of the control after it.
   * @param {string} name
   */
  dropCaption(name) {
    const last = this.parts[this.parts.length - 1];
    if (!name || !last || last.role || last.lead || last.gap !== '\n' || this.gap.includes('|') || tidy(last.text).replace(/\s*[:*]+$/, '') !== name) return;
    this.parts.pop();
    this.gap = '\n';
  }

  /**
   * @param {Element} el
   * @param {Box} box
   */
  scrollNote(el, box) {
    const hidden = (el.scrollHeight - el.clientHeight - Math.abs(el.scrollTop)) / el.clientHeight;
    if (hidden < 0.3 || this.parts.at(-1)?.role === 'scroller') return;
    this.gap = '\n';
    this.add(el, box, '', 'scroller', ` ${hidden.toFixed(1)} more screens below`);
    this.gap = '\n';
  }

  /**
   * @param {Element} el
   * @param {Area} box
   * @param {string} text
   */
  verbatim(el, box, text) {
    this.lead ||= VERBATIM;
    this.add(el, box, text.replaceAll('\t', '  ').replace(UNDRAWN, ''));
  }

  /**
   * Returns the part of a long text that lies within a band.
   * @param {Text} node
   * @param {Area} band
   */
  textWithin(node, band) {
    /** @param {number} y */
    const offsetAt = (y) => {
      let [low, high] = [0, node.length];
      while (high - low > 1) {
        const middle = (low + high) >> 1;
        this.range.setStart(node, middle);
        this.range.setEnd(node, Math.min(node.length, middle + 40));
        if (this.range.getBoundingClientRect().bottom < y) low = middle;
        else high = middle;
      }
      return low;
    };
    return node.data.slice(offsetAt(band.top), offsetAt(band.bottom) + 80).toWellFormed();
  }

  /**
   * Says whether text lies under an opaque box, and if so passes its line break on.
   * @param {Part} part
   * @param {number} index
   */
  dropIfCovered(part, index) {
    const { el, box } = part;
    if (part.role || part.text.startsWith(FRAME_MARK)) return false;
    const covered = this.covers.some((cover) => {
      if (!encloses(cover.box, box) || holds(cover.el, el) || holds(el, cover.el)) return false;
      if (part.zone === ON_SCREEN) return holds(cover.el, elementAt((box.left + box.right) / 2, (box.top + box.bottom) / 2)) && getComputedStyle(el).pointerEvents !== 'none';
      const lifted = nearest(el, (outer) => outer.contains(cover.el) || getComputedStyle(outer).position !== 'static');
      return Boolean(lifted?.contains(cover.el)) && !(Number(getComputedStyle(cover.el).zIndex) < 0);
    });
    const next = this.parts[index + 1];
    if (covered && next && part.gap === '\n') next.gap = '\n';
    return covered;
  }
}
