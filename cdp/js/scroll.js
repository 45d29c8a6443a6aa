// Choosing what to scroll, and saying what lies beyond the screen.

/**
 * The body's overflow usually belongs to the window.
 * @param {Element} body
 */
const scrollsByItself = (body) => body !== document.scrollingElement && getComputedStyle(document.documentElement).overflow !== 'visible';

/**
 * Returns how far el can still scroll one way.
 * @param {Element} el
 * @param {boolean} vertical
 * @param {number} sign
 */
function roomIn(el, vertical, sign) {
  const range = vertical ? el.scrollHeight - el.clientHeight : el.scrollWidth - el.clientWidth;
  if (range < 2) return 0;
  const style = getComputedStyle(el);
  if (el !== document.scrollingElement && (!scrollsAlong(el, vertical ? style.overflowY : style.overflowX) || (el === document.body && !scrollsByItself(el)))) return 0;
  // Reversed lists and right-to-left boxes count backwards from 0.
  const offset = vertical ? el.scrollTop : el.scrollLeft;
  const backwards = offset < 0 || (vertical ? style.flexDirection === 'column-reverse' : style.direction === 'rtl');
  const before = backwards ? range + offset : offset;
  return sign > 0 ? range - before : before;
}

/** @param {Element} el */
const scrollerAround = (el) => nearest(parentOf(el), (outer) => roomIn(outer, true, 1) + roomIn(outer, true, -1) > 0);

/** @param {Element} el */
const visiblePart = (el) => (el === document.scrollingElement ? screenArea() : intersect(el.getBoundingClientRect(), screenArea()));

/** @param {Element} el */
function middleOf(el) {
  const area = visiblePart(el);
  return { x: (area.left + area.right) / 2, y: (area.top + area.bottom) / 2 };
}

/**
 * Picks what a person would scroll: the largest thing in sight that can still move.
 * @param {boolean} vertical
 * @param {number} sign
 */
function mainScroller(vertical, sign) {
  const { onScreen, veil } = sampleScreen();
  /** @param {Iterable<Element>} candidates */
  const largest = (candidates) => [...candidates]
    .filter((el) => el !== document.scrollingElement && roomIn(el, vertical, sign) >= 1 && holds(el, elementAt(middleOf(el).x, middleOf(el).y)))
    .sort((a, b) => sizeOf(visiblePart(b)) - sizeOf(visiblePart(a)))[0];
  const page = document.scrollingElement;
  const pageRoom = page ? roomIn(page, vertical, sign) : 0;
  const inner = largest(onScreen);
  if (inner && (veil || sizeOf(visiblePart(inner)) > sizeOf(screenArea()) / 2)) return inner;
  return page && pageRoom >= 1 ? page : largest(queryDeep(document, '*'));
}

/**
 * Scrolls by most of a screen, or to an end.
 * @param {number} ref Scrolls this element's scroller; 0 for the main one.
 * @param {string} direction
 * @param {number} most The furthest to go, in pixels, so that nothing unread is skipped; 0 for no limit.
 * @returns {Promise<boolean>} Whether anything moved.
 */
async function scrollPage(ref, direction, most) {
  beginAction();
  const vertical = direction !== 'left' && direction !== 'right';
  const sign = /down|right|bottom/.test(direction) ? 1 : -1;
  /** @param {Element} el */
  const canMove = (el) => roomIn(el, vertical, sign) >= 1;
  const scroller = ref ? nearest(resolve(ref), (el) => canMove(el) || roomIn(el, vertical, -sign) >= 1) : mainScroller(vertical, sign);
  if (!scroller || !canMove(scroller)) return false;
  const area = visiblePart(scroller);
  const screenful = 0.85 * ((vertical ? area.bottom - area.top : area.right - area.left) || scroller.clientHeight);
  const distance = /top|bottom/.test(direction) ? roomIn(scroller, vertical, sign) : Math.min(screenful, most > 0 ? Math.max(40, most - area.top) : Infinity);
  scroller.scrollBy({ [vertical ? 'top' : 'left']: sign * distance, behavior: 'instant' });
  await nextFrame();
  await nextFrame();
  return true;
}

/** Returns how many screens of the page lie above and below. */
function screensBeyond() {
  const page = document.scrollingElement;
  return page && innerHeight ? { above: roomIn(page, true, -1) / innerHeight, below: roomIn(page, true, 1) / innerHeight } : { above: 0, below: 0 };
}
