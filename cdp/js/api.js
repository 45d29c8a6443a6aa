// What the driver can call. Each function answers with JSON.

/** The elements of this document's frames, by the index that the driver knows them by. @type {Map<number, WeakRef<Element>>} */
const frameOwners = new Map();
/** @type {WeakMap<Element, number>} */
const frameIndexes = new WeakMap();
const goneFrames = new FinalizationRegistry((/** @type {number} */ index) => frameOwners.delete(index));
let framesSeen = 0;

/**
 * @param {Element} owner
 * @param {Area} screen
 */
function describeFrame(owner, screen) {
  let index = frameIndexes.get(owner);
  if (index === undefined) {
    frameIndexes.set(owner, (index = framesSeen++));
    frameOwners.set(index, new WeakRef(owner));
    goneFrames.register(owner, index);
  }
  const box = owner.getBoundingClientRect();
  const scale = box.height / /** @type {HTMLElement} */ (owner).offsetHeight || 1;
  const seen = intersect(box, screen);
  return {
    index,
    top: box.top,
    scale,
    screen: { left: 0, right: box.width / scale, top: (seen.top - box.top) / scale, bottom: (seen.bottom - box.top) / scale },
  };
}

/**
 * Returns the snapshot as JSON. If there are frames, or elements that may have closed shadow
 * roots, it comes first in a list of them: only the protocol can say what is inside them.
 * @param {WalkOptions} options
 */
function snapshot(options) {
  startPass(options.epoch);
  unnumbered = [];
  const walk = new Walk(options);
  const all = walk.run();
  const { lines, omitted } = options.query ? searchLines(all, options.query, 25) : { lines: all, omitted: 0 };
  const suspects = walk.suspects.slice(0, 300);
  for (const el of suspects) inspected.add(el);
  const result = {
    lines: renderLines(lines, !options.prose),
    unnumbered: unnumbered.length,
    omitted,
    frames: walk.frames.map((owner) => describeFrame(owner, walk.screen)),
    veiled: walk.behindVeil,
    unsized: innerHeight === 0,
    ...screensBeyond(),
    ...(window === top && api.page()),
  };
  const text = JSON.stringify({ value: result });
  return walk.frames.length + suspects.length ? [text, ...walk.frames, ...suspects] : text;
}

/** @type {(requestPatience: number, timerPatience: number) => Promise<object>} */
const reaction = async (requestPatience, timerPatience) => ({ busy: await settle(requestPatience, timerPatience), download: downloadAsked });

const api = {
  numberRefs,
  /** @param {ShadowRoot} root */
  adoptRoot: (root) => void closedRoots.set(root.host, root),
  /** @param {number} ref */
  knows: (ref) => byRef.has(ref),
  page: () => ({ url: location.href, title: tidy(pageTitle()), wall: wallOnPage(), type: document.contentType }),
  selectedText,

  /** @type {(refs: number[], withForm: boolean) => object[]} */
  describe: (refs, withForm) => refs.map((ref) => describeControl(resolve(ref), withForm)),
  /** Returns the focused control, or the index of the frame that has the focus. */
  describeFocus() {
    startPass();
    const el = focused() ?? document.documentElement;
    return el.matches('iframe,frame') ? { frame: (frameIndexes.get(el) ?? -1) + 1 } : { control: describeControl(el, true) };
  },
  /** @param {Point} point */
  describeAt(point) {
    startPass();
    const el = hitAt(point);
    if (!el) throw new Refusal('that point is off the screen');
    if (el.matches('iframe,frame')) throw new Refusal('that point is in a frame; click by ref instead');
    return describeControl(el, true);
  },
  /**
   * Gives a ref to the one element that matches a CSS selector.
   * @param {string} selector
   * @param {string} epoch
   */
  refOfSelector(selector, epoch) {
    startPass(epoch);
    unnumbered = [];
    if (!CSS.supports(`selector(:is(${selector}))`)) throw new Refusal(`${quote(selector)} is neither a ref nor a CSS selector`);
    const found = queryDeep(document, selector).filter((el) => faceOf(el) ?? el.matches('[type=file]'));
    if (found.length !== 1) throw new Refusal(`${found.length} visible elements match ${quote(selector)}; use a selector that matches one, or a ref`);
    const role = roleOf(found[0]) || 'clickable';
    return refFor(found[0], role, nameOf(found[0], role));
  },

  beginAction,
  aim,
  /** @type {(index: number, point: Point & {scrolled: boolean}) => Promise<Point>} */
  aimThrough: (index, point) => aimThrough(frameOwners.get(index)?.deref(), point),
  pointerArrived,
  nextFrame,
  scrollPage,
  setUnheard,
  inspectField,
  focusField,
  focusCodeBox,
  readBack,
  heldText,
  selectPart,
  setPicked,
  chooseOptions,
  confirmOptions,
  findOption,
  findFileInput,
  mayOpenField,
  /** @param {number} ref */
  isExpanded: (ref) => fieldOf(ref).matches('[aria-expanded=true]'),
  isListOpen,
  blurField: () => /** @type {HTMLElement | null} */ (focused())?.blur(),
  isAimedChecked: () => afterQueued().then(() => aimed !== null && isChecked(aimed)),
  offerPaste,

  settle: reaction,
  /** @type {(requestPatience: number, timerPatience: number) => Promise<object>} */
  async settlePress(requestPatience, timerPatience) {
    const outcome = pressOutcome();
    return { outcome, settled: outcome === 'hit' && requestPatience ? await reaction(requestPatience, timerPatience) : null };
  },
  settleLoad: async () => ({ busy: await settleLoad() }),
  async settleFrame() {
    if (document.readyState === 'loading') await eventOrTimeout(document, 'DOMContentLoaded', 1000);
    await settle(1000, 20);
    endLoad();
  },
  endAction,
  /** @param {number} limit */
  nextChange: (limit) => nextChange(limit).then(nextFrame),
  sized: async () => {
    if (innerHeight === 0) await eventOrTimeout(window, 'resize', 3000);
  },

  showOverlay,
  prepareCapture,
  finishCapture,
};

/** @param {unknown} error */
function refusalOf(error) {
  if (error instanceof Refusal) return JSON.stringify({ refusal: error.message });
  throw error;
}

listenForInput();
Object.assign(globalThis, {
  yoke: {
    /** @type {(name: keyof typeof api, ...args: any[]) => string | Promise<string>} */
    call(name, ...args) {
      try {
        const value = /** @type {Function} */ (api[name])(...args);
        return value instanceof Promise ? value.then((late) => JSON.stringify({ value: late }), refusalOf) : JSON.stringify({ value });
      } catch (error) {
        return refusalOf(error);
      }
    },
    /** @param {WalkOptions} options */
    snapshot(options) {
      try {
        return snapshot(options);
      } catch (error) {
        return refusalOf(error);
      }
    },
    aimed: () => aimed,
    resolve,
  },
});
