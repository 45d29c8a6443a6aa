// Finding the point at which a person could press an element.

/** @typedef {{x: number, y: number}} Point */

/** The element of the action under way. @type {Element | null} */
let aimed = null;
/** The press that is on its way, and what became of it. @type {{el: Element, ref: number, point: Point, outcome: '' | 'hit' | 'missed', stir?: string} | null} */
let expected = null;

/** @param {Element} el */
function describeBriefly(el) {
  const control = nearest(el, roleOf);
  if (control) return `${roleOf(control)} ${quote(shorten(nameOf(control, roleOf(control)), 60))}`;
  const panel = nearest(el, (outer) => outer === document.body || tidy(contentOf(outer, true)) || getComputedStyle(outer).position === 'fixed');
  const text = panel && panel !== document.body ? tidy(contentOf(panel, true)) : '';
  return text ? unlikeRefs(quote(shorten(text, 80))) : `a ${el.localName === 'iframe' ? 'frame' : 'layer'} over the page`;
}

/**
 * Says whether a press on hit is a press on el.
 * @param {Element} el
 * @param {Element | null} hit
 */
function reaches(el, hit) {
  if (!hit) return false;
  const inner = nearest(hit, (other) => other === el || roleOf(other));
  if (inner === el) return true;
  // A press on a different control inside el would do that control's job.
  if (inner && holds(el, inner)) return FIELD_ROLES.has(roleOf(el)) || TOGGLE_ROLES.has(roleOf(el)) || sizeOf(inner.getBoundingClientRect()) > 0.8 * sizeOf(el.getBoundingClientRect());
  if (/** @type {HTMLLabelElement | null} */ (nearest(hit, (other) => other.localName === 'label'))?.control === el) return hit.closest('a[href]') === null;
  // Text in a slot is hit as its host.
  if (shadowOf(hit) && holds(hit, el) && el.querySelector('slot')) return true;
  const face = faceOf(el);
  if (face && face !== el && holds(face, hit)) return true;
  if (inner && !holds(inner, el)) return false;
  // Fields are often drawn under a placeholder or a painted box of their own size.
  const wrapper = el.matches('input,select,textarea') && nearest(el, (outer) => holds(outer, hit));
  if (!wrapper || getComputedStyle(hit).position === 'fixed') return false;
  const [outer, own] = [wrapper.getBoundingClientRect(), (face ?? el).getBoundingClientRect()];
  return outer.height < Math.max(64, own.height + 30) && [...wrapper.querySelectorAll('input,select,textarea')].every((other) => other === el || !faceOf(other));
}

const SPOTS = [[0.5, 0.5], [0.25, 0.5], [0.75, 0.5], [0.5, 0.15], [0.5, 0.85], [0.06, 0.5], [0.94, 0.5], [0.06, 0.1], [0.94, 0.1], [0.06, 0.9], [0.94, 0.9]];

/**
 * Looks for a point on screen that reaches el.
 * @param {Element} el
 * @param {Element} face
 * @returns {{point?: Point, cover?: Element}}
 */
function openSpot(el, face) {
  /** @type {Element | undefined} */
  let cover;
  const own = [...face.getClientRects()].filter((box) => box.width > 1 && box.height > 1);
  for (const box of own.length ? own.slice(0, 4) : elementsIn(face).map((child) => child.getBoundingClientRect())) {
    const seen = intersect(box, screenArea());
    if (sizeOf(seen) < 1) continue;
    for (const [across, down] of SPOTS) {
      const point = { x: seen.left + (seen.right - seen.left) * across, y: seen.top + (seen.bottom - seen.top) * down };
      const hit = hitAt(point);
      if (reaches(el, hit)) return { point };
      if (hit && !holds(hit, face)) cover ??= hit;
    }
  }
  return { cover };
}

/** @param {Point} point */
function hitAt({ x, y }) {
  if (elementAt(x, y) === overlayHost) dodgePointer();
  return elementAt(x, y);
}

/**
 * Scrolls, and gives the page a frame to move its bars and rows if anything shifted.
 * @param {Element} el
 * @param {ScrollLogicalPosition} block
 */
async function bringIntoView(el, block) {
  const before = el.getBoundingClientRect();
  el.scrollIntoView({ block, inline: block === 'center' ? 'nearest' : 'center', behavior: 'instant' });
  const after = el.getBoundingClientRect();
  const moved = before.top !== after.top || before.left !== after.left;
  if (moved) await nextFrame();
  return moved;
}

/**
 * Finds where to press an element, scrolling to it and waiting out a cover that is on its way.
 * @param {() => Element} find Gives the element, and refuses if it is no longer the one meant.
 * @param {string} label
 */
async function pointOn(find, label) {
  const began = performance.now();
  /** @type {ScrollLogicalPosition[]} */
  const placings = ['center', 'end', 'start'];
  let scrolled = false;
  for (;;) {
    const el = find();
    const face = faceOf(el) ?? (el.checkVisibility({ visibilityProperty: true }) ? el : null);
    const { point, cover } = face ? openSpot(el, face) : {};
    if (face && point) return { el, point, box: face.getBoundingClientRect(), scrolled };
    const placing = face && placings.shift();
    if (face && placing) {
      scrolled = (await bringIntoView(face, placing)) || scrolled;
      continue;
    }
    const moving = document.getAnimations().some((animation) => animation.playState === 'running' && Number(animation.effect?.getComputedTiming().endTime) < 5000);
    if (performance.now() - began < (moving ? 3000 : 250)) {
      await nextFrame();
    } else if (cover) {
      throw new Refusal(`${label} is covered by ${describeBriefly(cover)}; deal with that first`);
    } else {
      throw new Refusal(`${label} cannot be reached: it is hidden or out of sight; open or hover over whatever reveals it`);
    }
  }
}

/** @param {number} ref */
function labelOf(ref) {
  const identity = byRef.get(ref);
  return identity ? `[${ref}] ${identity.role} ${unlikeRefs(quote(shorten(identity.name, 60)))}` : 'the option';
}

/**
 * Prepares a press on a ref or, with ref 0, on the element that was found last.
 * @param {number} ref
 * @param {boolean} press False for a hover, which disabled controls take too.
 */
async function aim(ref, press) {
  beginAction();
  const found = aimed;
  const find = () => {
    const el = ref ? resolve(ref) : found;
    if (!el?.isConnected) throw new Refusal('the option has left the page');
    if (press && isDisabled(el)) throw new Refusal(`${labelOf(ref)} is disabled`);
    return el;
  };
  const { el, point, box, scrolled } = await pointOn(find, labelOf(ref));
  aimed = el;
  expected = press ? { el, ref, point, outcome: '' } : null;
  if (window === top) pointAt(point, box);
  return { ...point, scrolled };
}

/**
 * Stops a press whose target moved, or became another item, while it was on its way.
 * @param {MouseEvent} event
 */
function vetPress(event) {
  if (!expected || !event.isTrusted) return;
  if (event.type === 'pointerdown' && !expected.outcome) {
    const { el, ref } = expected;
    expected.outcome = 'missed';
    expected.stir = stirSoFar();
    try {
      if ((!ref || resolve(ref) === el) && reaches(el, elementAt(event.clientX, event.clientY))) expected.outcome = 'hit';
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
    }
  }
  // A target can slip away between press and release, as one that the pointer restyles does. If the page has done nothing yet, it is tried again.
  if (event.type === 'click' && expected.stir) {
    const slipped = expected.el.isConnected && expected.stir === stirSoFar() && !reaches(expected.el, elementAt(event.clientX, event.clientY));
    if (slipped) expected.outcome = 'missed';
    expected.stir = '';
  }
  if (expected.outcome !== 'missed') return;
  event.preventDefault();
  event.stopImmediatePropagation();
}

/** Says whether the pointer is over the target of the coming press, giving it a frame to get there. */
async function pointerArrived() {
  const isOver = () => expected !== null && Boolean(elementAt(expected.point.x, expected.point.y)?.matches(':is(:hover)')); // Bare, it fits only links in quirks mode.
  return isOver() || nextFrame().then(isOver);
}

/** Says what became of the last press: 'hit', 'missed' (and stopped), or '' if it never came. */
function pressOutcome() {
  const outcome = expected?.outcome ?? 'hit';
  expected = null;
  return outcome;
}

/**
 * Maps a point in a child frame to this document, through any transforms.
 * @param {Element} owner
 * @param {Point} point
 */
function fromFrame(owner, point) {
  let matrix = new DOMMatrix();
  nearest(owner, (el) => {
    const { transform, scale, rotate } = getComputedStyle(el);
    const own = `${rotate === 'none' ? '' : `rotate(${rotate})`} ${scale === 'none' ? '' : `scale(${scale.split(' ').slice(0, 2)})`} ${transform === 'none' ? '' : transform}`.trim();
    if (own) matrix = new DOMMatrix(own).multiply(matrix);
  });
  const { offsetWidth, offsetHeight, currentCSSZoom: zoom } = /** @type {HTMLElement} */ (owner);
  const { paddingLeft, paddingTop } = getComputedStyle(owner);
  const x = (owner.clientLeft + parseFloat(paddingLeft) + point.x - offsetWidth / 2) * zoom;
  const y = (owner.clientTop + parseFloat(paddingTop) + point.y - offsetHeight / 2) * zoom;
  const box = owner.getBoundingClientRect();
  return { x: box.left + box.width / 2 + matrix.a * x + matrix.c * y, y: box.top + box.height / 2 + matrix.b * x + matrix.d * y };
}

/**
 * Carries a point up from a child frame, scrolling until it is in sight.
 * @param {Element | undefined} owner
 * @param {Point & {scrolled: boolean}} inner
 */
async function aimThrough(owner, inner) {
  if (!owner?.isConnected) throw new Refusal(`${STALE}its frame has left the page`);
  beginAction();
  let { scrolled } = inner;
  // The child's own scrolling reaches this document a frame later.
  if (scrolled) await nextFrame();
  let point = fromFrame(owner, inner);
  for (let tries = 0; hitAt(point) !== owner; tries++) {
    const cover = hitAt(point);
    if (tries === 2) throw new Refusal(cover ? `its frame is covered by ${describeBriefly(cover)}; deal with that first` : 'its frame is out of sight');
    owner.scrollIntoView({ block: 'nearest', inline: 'nearest', behavior: 'instant' });
    const scroller = scrollerAround(owner) ?? document.scrollingElement;
    scroller?.scrollBy({ top: fromFrame(owner, inner).y - middleOf(scroller).y, behavior: 'instant' });
    scrolled = true;
    await nextFrame();
    point = fromFrame(owner, inner);
  }
  if (window === top) {
    // The browser routes input to other processes by what it last drew.
    if (scrolled) await nextFrame().then(nextFrame);
    pointAt(point, { left: point.x - 12, right: point.x + 12, top: point.y - 12, bottom: point.y + 12 });
  }
  return { ...point, scrolled };
}
