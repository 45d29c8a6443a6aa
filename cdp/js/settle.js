// Waiting for the page's reaction to an action, and for nothing else.

/** Timers longer than this dismiss toasts and poll; they are not a reaction. */
const LONGEST_TIMER = 1500;
const MOST_CHANGES = 20;
const MOVES_OR_FADES = /opacity|transform|translate|scale|height|width|^(top|left|right|bottom)|margin|inset|visibility|clip|grid|display/i;

/** @type {Set<Element>} */
let changedElements = new Set();
let mutations = 0;
let actionBegan = 0;
let addressAtStart = '';
let mutationsAtStart = 0;
let downloadAsked = false;
/** @type {Set<Animation>} */
let earlierAnimations = new Set();
/** Ends the present wait early. */
let wake = () => {};

performance.addEventListener('yoke:progress', () => wake());
/** @type {any} */ (window).navigation?.addEventListener('navigate', (/** @type {any} */ event) => (downloadAsked ||= event.downloadRequest !== null));

/** @param {MutationRecord[]} records */
function noteMutations(records) {
  for (const record of records) {
    const target = record.target instanceof Element ? record.target : record.target.parentElement;
    if (!target || target.localName === 'title' || [...record.addedNodes].includes(/** @type {Node} */ (overlayHost))) continue;
    mutations++;
    if (changedElements.size > 10 * MOST_CHANGES) continue;
    if (record.type !== 'childList') changedElements.add(target);
    for (const node of record.addedNodes) changedElements.add(node instanceof Element ? node : target);
  }
}

const mutationWatcher = new MutationObserver(noteMutations);

/** Hands over the small elements that the last action changed, wherever they are. */
function takeChanged() {
  const small = [...changedElements].filter((el) => el.isConnected && el.getElementsByTagName('*').length < 20 && el.textContent.length < 400);
  changedElements = new Set();
  return new Set(small.length > MOST_CHANGES ? small.filter((el) => el.closest('[role=alert],[role=status],[aria-live]')).slice(0, MOST_CHANGES) : small);
}

/** From here on, what the page does counts as a reaction. */
function beginAction() {
  if (actionBegan) return;
  actionBegan = performance.now();
  addressAtStart = location.href;
  mutationsAtStart = mutations;
  changedElements.clear();
  downloadAsked = false;
  earlierAnimations = new Set(document.getAnimations());
  performance.dispatchEvent(new CustomEvent('yoke:begin', { detail: LONGEST_TIMER }));
  mutationWatcher.observe(document, { subtree: true, childList: true, characterData: true, attributeFilter: ['class', 'style', 'hidden', 'open'] });
}

function endAction() {
  noteMutations(mutationWatcher.takeRecords());
  mutationWatcher.disconnect();
  actionBegan = 0;
  expected = null;
  earlierAnimations.clear();
  performance.dispatchEvent(new CustomEvent('yoke:begin', { detail: 0 }));
}

const taskChannel = new MessageChannel();
/** @type {((value?: unknown) => void)[]} */
const taskWaiters = [];
taskChannel.port1.onmessage = () => taskWaiters.shift()?.();

/** Resolves after the tasks that are already queued. */
const nextTask = () => new Promise((done) => {
  taskWaiters.push(done);
  taskChannel.port2.postMessage(0);
});

/**
 * Stands in for setTimeout, which never fires in a document that may run no script.
 * @param {number} delay
 * @param {() => void} then
 * @returns {() => void} Cancels it.
 */
function afterDelay(delay, then) {
  const signal = AbortSignal.timeout(Math.max(0, Math.ceil(delay)));
  signal.addEventListener('abort', then, { once: true });
  return () => signal.removeEventListener('abort', then);
}

/** Makes a timer that is started afresh by each call. */
function countdown() {
  let cancel = () => {};
  return (/** @type {number} */ delay, /** @type {() => void} */ then) => {
    cancel();
    cancel = afterDelay(delay, then);
  };
}

/** Resolves after the next frame, or soon in a frame that draws none. */
const nextFrame = () => new Promise((done) => {
  afterDelay(100, () => done(undefined));
  requestAnimationFrame(() => nextTask().then(done));
});

/** @param {number} limit */
const nextProgress = (limit) => new Promise((done) => {
  const cancel = afterDelay(limit, () => done(false));
  wake = () => {
    cancel();
    done(true);
  };
});

/** Lists the brief animations that the action started and that move or reveal content. */
function reactingAnimations() {
  const roots = new Set([document, ...[...changedElements].flatMap((el) => shadowOf(el) ?? []), ...actedRoots()]);
  return [...roots].flatMap((root) => root.getAnimations()).filter((animation) => {
    const { effect } = animation;
    if (earlierAnimations.has(animation) || animation.playState !== 'running' || !animation.playbackRate || !(effect instanceof KeyframeEffect)) return false;
    if (!(Number(effect.getComputedTiming().endTime) <= LONGEST_TIMER)) return false;
    if (effect.pseudoElement) return effect.pseudoElement.startsWith('::view-transition');
    const { target } = effect;
    if (!target || target.localName === 'label' || !(tidy(target.textContent) || target.querySelector(`${CONTROLS},slot`))) return false;
    return effect.getKeyframes().some((frame) => Object.keys(frame).some((property) => MOVES_OR_FADES.test(property)));
  });
}

/** The shadow trees around the last target, whose animations the document does not list. */
function actedRoots() {
  /** @type {ShadowRoot[]} */
  const roots = [];
  nearest(aimed, (el) => el.parentNode instanceof ShadowRoot && !roots.push(el.parentNode));
  return roots;
}

function pendingWork() {
  const [timers, requests, steps, failed, observes] = askProbe(new Event('yoke:work')).split(',').map(Number);
  return { timers, requests, steps, failed, observes };
}

/** Events that reach a page in a task of their own, and that the probe does not count. */
const LATE_EVENTS = / (message|scroll|selectionchange|select|toggle|close|storage) /;

/**
 * Says whether nothing can be waiting to run. After input Chrome holds a page's tasks
 * back until its next frame, so making sure by waiting for one takes most of an action's time.
 */
function hasNothingQueued() {
  const { steps, observes } = pendingWork();
  if (steps !== 0 || observes !== 0 || frames.length || window !== top || location.href !== addressAtStart) return false;
  if ([...changedElements].some((el) => el.matches('dialog,details,img,script,link') || el.querySelector('img'))) return false;
  return !isHeard(aimed, LATE_EVENTS);
}

/** Lets the page's queued tasks run. */
const afterQueued = () => (hasNothingQueued() ? Promise.resolve() : nextTask());

/** Differs from its last value if the page has changed or started anything since. */
const stirSoFar = (steps = pendingWork().steps) => `${steps},${mutations}`;

/**
 * Waits until the work that was set off is done.
 * @param {number} requestPatience How long requests are waited for.
 * @param {number} timerPatience How long a chain of timers, frames and animations is followed.
 * @returns {Promise<boolean>} Whether requests were still open at the end.
 */
async function settle(requestPatience, timerPatience) {
  const began = performance.now();
  let timersUntil = began + timerPatience;
  let before = '';
  // A page that has already answered, and started nothing, is done.
  if (actionBegan && mutations > mutationsAtStart && hasNothingQueued() && !reactingAnimations().length) return false;
  for (;;) {
    await nextTask();
    const { timers, requests, steps } = pendingWork();
    const now = performance.now();
    if (requests) {
      if (now - began > requestPatience) return true;
      await nextProgress(began + requestPatience - now + 1);
      timersUntil = Math.max(timersUntil, performance.now() + timerPatience / 2);
    } else if (now > timersUntil) {
      return false;
    } else if (timers) {
      await nextProgress(timersUntil - now + 1);
    } else if (before !== (before = stirSoFar(steps))) {
      continue;
    } else {
      const animations = reactingAnimations();
      if (!animations.length) return false;
      // Only where they end matters. The page hears of that at the next frame, as it would have later.
      animations[0].addEventListener('finish', () => wake(), { once: true });
      for (const animation of animations) animation.finish();
      await nextProgress(Math.min(1000, timersUntil - now + 1));
    }
  }
}

/** Says whether the page shows next to nothing, or only that it is loading. */
function looksUnfinished() {
  /** @param {Element} el */
  const holdsPlace = (el) => el.clientHeight > 100 && el.clientWidth > 200 && !el.textContent.trim() && isDrawn(el) && overlaps(el.getBoundingClientRect(), screenArea());
  if ([...document.querySelectorAll('[aria-busy=true],.is-loading,.loading,.skeleton')].some(holdsPlace)) return true;
  if (!document.body || document.body.getElementsByTagName('*').length > 400) return false;
  /** Components that load their code late keep themselves hidden until then. @param {Element} el */
  const unhydrated = (el) => el.localName.includes('-') && el.clientHeight > 200 && !el.shadowRoot && getComputedStyle(el).visibility === 'hidden';
  if ([...document.body.getElementsByTagName('*')].some(unhydrated)) return true;
  const text = document.body.innerText.trim();
  return (text.length < 3 && !document.body.querySelector('input,button,img,canvas,iframe,video,embed')) || /\bloading\b|please wait/i.test(text) || document.querySelector('[aria-busy=true]') !== null;
}

/**
 * @param {EventTarget} source
 * @param {string} type
 * @param {number} limit
 */
const eventOrTimeout = (source, type, limit) => new Promise((done) => {
  const end = () => {
    cancel();
    source.removeEventListener(type, end);
    done(undefined);
  };
  const cancel = afterDelay(limit, end);
  source.addEventListener(type, end);
});

/**
 * Resolves when the page next changes, and says whether that was within limit.
 * @param {number} limit
 */
async function nextChange(limit) {
  const watcher = new MutationObserver(() => wake());
  watcher.observe(document, { subtree: true, childList: true, characterData: true, attributes: true });
  const woken = await nextProgress(limit);
  watcher.disconnect();
  return woken;
}

/** Stops following what a document's load set off, unless an action has taken its place. */
const endLoad = () => actionBegan || endAction();

/** Waits until a new document is usable, and says whether it is still loading. */
async function settleLoad() {
  const startUp = 40; // Timers at start-up mostly animate, so they get little time.
  if (document.readyState === 'loading') await eventOrTimeout(document, 'DOMContentLoaded', 8000);
  if (document.readyState === 'interactive') await eventOrTimeout(window, 'load', looksUnfinished() ? 5000 : 1000);
  let busy = await settle(1500, startUp);
  // A page drawn by script gets longer, for as long as it shows nothing.
  const until = performance.now() + (document.scripts.length ? 4000 : 0);
  // One whose data never came may say "Loading" for ever.
  const patience = () => (pendingWork().failed ? 50 : 1200);
  while (performance.now() < until && looksUnfinished() && ((await nextChange(patience())) || busy)) busy = await settle(1000, startUp);
  endLoad();
  return busy || document.readyState === 'loading';
}
