// What a sighted person can and cannot see.

const SHOWN = { visibilityProperty: true, opacityProperty: true };
const PICTURES = 'img,video,canvas,svg,picture,iframe';

/**
 * Says whether el is drawn at a size, and in a place, that can be seen.
 * @param {Element} el
 * @param {CheckVisibilityOptions} options
 */
function isDrawn(el, options = SHOWN) {
  if (!el.checkVisibility(options)) return false;
  const box = el.getBoundingClientRect();
  const offPage = box.right + scrollX < -500 || box.bottom + scrollY < -5000;
  return box.width > 1 && box.height > 1 && !offPage && !isClippedAway(getComputedStyle(el));
}

/** @param {CSSStyleDeclaration} style */
function isClippedAway(style, position = style.position) {
  const path = style.clipPath;
  if (path !== 'none' && /^inset\((5\d|[6-9]\d|100)%\)|^inset\(.*100%|^circle\(0(px|%)?[ )]|^polygon\((0(px|%)?[ ,]*)+\)/.test(path)) return true;
  if (position !== 'absolute' && position !== 'fixed') return false;
  const [top, right, bottom, left] = (style.getPropertyValue('clip').match(/-?[\d.]+|auto/g) ?? []).map(Number);
  return bottom - top <= 1 || right - left <= 1;
}

/**
 * Says whether filters, masks or the order of painting leave nothing of el to read.
 * @param {Element} el
 * @param {CSSStyleDeclaration} style
 * @param {string} position
 */
function isPaintedOut(el, style, position) {
  // Reading these for every element would be slow, and a bare tag rarely has them.
  if (!el.hasAttributes()) return false;
  const { filter, maskImage } = style;
  if (filter !== 'none' && /opacity\(0(\.0[0-4]\d*)?\)|blur\(([89]|\d\d+)[.p]/.test(filter)) return true;
  if (maskImage !== 'none' && /^linear-gradient\((rgba\([\d, ]+, 0\)[^,]*,? ?)+\)$/.test(maskImage)) return true;
  if (style.backfaceVisibility === 'hidden' && style.transform !== 'none' && new DOMMatrix(style.transform).m33 < 0) {
    return !nearest(parentOf(el), (outer) => getComputedStyle(outer).transform.startsWith('matrix3d'));
  }
  return position !== 'static' && Number(style.zIndex) < 0 && liesUnderAncestor(el);
}

/**
 * A negative z-index sinks below every ancestor's background, down to the nearest stacking context.
 * @param {Element} el
 */
function liesUnderAncestor(el) {
  for (let outer = parentOf(el); outer && outer !== document.body; outer = parentOf(outer)) {
    const { zIndex, position, transform, opacity, isolation, backgroundColor } = getComputedStyle(outer);
    if (zIndex !== 'auto' || /fixed|sticky/.test(position) || transform !== 'none' || opacity !== '1' || isolation !== 'auto') return false;
    if (rgba(backgroundColor)[3] === 1) return encloses(outer.getBoundingClientRect(), el.getBoundingClientRect());
  }
  return false;
}

/** Colours worked out since the page last ran. @type {Map<Element | null, number[]>} */
const coloursBehind = new Map();

/**
 * @param {Element | null} el
 * @returns {number[]}
 */
function colourBehind(el) {
  const colour = coloursBehind.get(el) ?? (el ? blend(rgba(getComputedStyle(el).backgroundColor), colourBehind(parentOf(el))) : canvasColour());
  if (!coloursBehind.size) queueMicrotask(() => coloursBehind.clear());
  coloursBehind.set(el, colour);
  return colour;
}

/** @type {Map<string, number[]>} */
const parsedColours = new Map();
/** @type {OffscreenCanvasRenderingContext2D | null} */
let palette = null;

/**
 * Returns red, green and blue from 0 to 255, and alpha from 0 to 1.
 * @param {string} colour
 */
function rgba(colour) {
  let parsed = parsedColours.get(colour);
  if (parsed) return parsed;
  if (colour.startsWith('rgb')) {
    parsed = [...(colour.match(/[\d.]+/g) ?? []).map(Number), 1];
  } else {
    palette ??= /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true }));
    palette.reset();
    palette.fillStyle = colour;
    palette.fillRect(0, 0, 1, 1);
    const [r, g, b, a] = palette.getImageData(0, 0, 1, 1).data;
    parsed = [r, g, b, a / 255];
  }
  if (parsedColours.size > 1000) parsedColours.clear();
  parsedColours.set(colour, parsed);
  return parsed;
}

/** The colour of an unpainted page. */
function canvasColour() {
  const scheme = `${getComputedStyle(document.documentElement).colorScheme} ${document.querySelector('meta[name=color-scheme]')?.getAttribute('content')}`;
  const dark = scheme.includes('dark') && (!scheme.includes('light') || matchMedia('(prefers-color-scheme: dark)').matches);
  return dark ? [18, 18, 18, 1] : [255, 255, 255, 1];
}

/**
 * Lays one colour over an opaque one.
 * @param {number[]} over
 * @param {number[]} under
 */
function blend(over, under) {
  const alpha = over[3];
  if (alpha === 0) return under;
  return alpha === 1 ? over : [0, 1, 2].map((i) => over[i] * alpha + under[i] * (1 - alpha)).concat(1);
}

/**
 * Says whether el's own text can be read against the colour behind it.
 * @param {Element} el
 * @param {CSSStyleDeclaration} style
 * @param {number[]} behind
 * @param {number} opacity
 */
function isLegible(el, style, behind, opacity) {
  if (parseFloat(style.fontSize) < 4) return false;
  const ink = rgba(el instanceof SVGElement && style.fill.startsWith('rgb') ? style.fill : style.webkitTextFillColor);
  const distance = Math.max(Math.abs(ink[0] - behind[0]), Math.abs(ink[1] - behind[1]), Math.abs(ink[2] - behind[2]));
  if (distance * ink[3] * opacity > 20) return true;
  if (ink[3] * opacity < 0.1) return nearest(el, (outer) => getComputedStyle(outer).backgroundClip === 'text') !== null;
  return style.textShadow !== 'none' || parseFloat(style.webkitTextStrokeWidth) > 0 || hasArtBehind(el, behind);
}

/**
 * Looks for a picture or a painted shape under text that matches its background colour.
 * @param {Element} el
 * @param {number[]} behind
 */
function hasArtBehind(el, behind) {
  const box = el.getBoundingClientRect();
  /** @param {CSSStyleDeclaration} style */
  const paints = (style) => style.backgroundImage !== 'none' || String(blend(rgba(style.backgroundColor), behind)) !== String(behind);
  /** @param {Element} other */
  const liesUnder = (other) => {
    if (!other.checkVisibility(SHOWN) || sizeOf(intersect(other.getBoundingClientRect(), box)) < sizeOf(box) / 4) return false;
    return other.matches(PICTURES) || paints(getComputedStyle(other));
  };
  /** @type {Element | null} */
  let inner = null;
  for (let /** @type {Element | null} */ outer = el; outer; inner = outer, outer = parentOf(outer)) {
    const style = getComputedStyle(outer);
    if (style.backgroundImage !== 'none') return true;
    for (const pseudo of ['::before', '::after']) {
      const drawn = getComputedStyle(outer, pseudo);
      if (drawn.content !== 'none' && drawn.position === 'absolute' && paints(drawn)) return true;
    }
    for (const other of elementsIn(outer).slice(0, 30)) {
      if (other !== inner && [other, ...[...other.querySelectorAll('*')].slice(0, 20)].some(liesUnder)) return true;
    }
    if (rgba(style.backgroundColor)[3] === 1) return false;
  }
  return false;
}

/**
 * Returns the area in which an element's content can be seen or scrolled to.
 * @param {Element} el
 * @param {CSSStyleDeclaration} style
 * @param {Box} box
 * @param {Area} reach The same, for el itself.
 * @returns {Area}
 */
function reachInside(el, style, box, reach) {
  const inside = intersect(reach, box);
  const open = box.width > 1 && box.height > 1 && overlaps(box, reach);
  if (style.overflowX === 'visible') Object.assign(inside, { left: reach.left, right: reach.right });
  else if (open && scrollsAlong(el, style.overflowX)) Object.assign(inside, { left: box.left - el.scrollWidth, right: box.right + el.scrollWidth });
  if (style.overflowY === 'visible') Object.assign(inside, { top: reach.top, bottom: reach.bottom });
  else if (open && scrollsAlong(el, style.overflowY)) Object.assign(inside, { top: box.top - el.scrollHeight, bottom: box.bottom + el.scrollHeight });
  return inside;
}

/**
 * Custom scrollbars hide the overflow and listen for the wheel.
 * @param {Element} el
 * @param {string} overflow
 */
function scrollsAlong(el, overflow) {
  if (overflow === 'auto' || overflow === 'scroll') return true;
  return overflow === 'hidden' && el.scrollHeight > el.clientHeight + 20 && listenersOn(el).includes('wheel');
}

/** The area that scrolling the page can bring into sight. @returns {Area} */
function pageReach() {
  const page = document.scrollingElement ?? document.documentElement;
  const locked = [document.documentElement, document.body].some((el) => el && /hidden|clip/.test(getComputedStyle(el).overflowX));
  const width = locked ? innerWidth : Math.max(innerWidth, page.scrollWidth);
  const left = getComputedStyle(document.body ?? page).direction === 'rtl' ? innerWidth - width - scrollX : -scrollX;
  return { left, right: left + width, top: -scrollY, bottom: Infinity };
}

/**
 * Samples the screen. This finds fixed and overflowing content whose ancestors
 * lie elsewhere, and any veil (a modal's backdrop) over the page.
 */
function sampleScreen() {
  /** @type {Set<Element>} */
  const onScreen = new Set();
  /** @type {Element | null} */
  let veil = null;
  const screen = screenArea();
  for (const y of [0.02, 0.25, 0.5, 0.75, 0.96]) {
    for (const x of [0.04, 0.5, 0.94]) {
      for (let el = elementAt(x * screen.right, y * screen.bottom); el && !onScreen.has(el); el = parentOf(el)) {
        onScreen.add(el);
        if (getComputedStyle(el).position !== 'fixed') continue;
        if (el.matches(':modal') || sizeOf(intersect(el.getBoundingClientRect(), screen)) > 0.95 * sizeOf(screen)) veil ??= el;
      }
    }
  }
  return { onScreen, veil };
}
