// Shows in the page who is in control. It sits in a closed shadow root in the top
// layer, and takes no input but on its label. Its buttons can only stop, yield or
// resume, so a page that tampers with it gains no permission.

const OVERLAY_STYLE = `
:host { all: initial !important; display: contents !important }
#frame { all: initial; position: fixed; inset: 0; display: block; pointer-events: none; z-index: 2147483647;
  border: 3px solid var(--tint); --tint: #7c4dff; font: 600 13px/1 system-ui, sans-serif; transition: opacity .6s }
#frame[data-state=reading] { --tint: #0b7fab }
#frame[data-state=yielded] { --tint: #b45309; border-style: dashed }
#frame[data-state=idle] { opacity: 0 }
#frame.concealed { display: none }
#label { position: absolute; bottom: 12px; left: 50%; translate: -50%; display: flex; align-items: center; gap: 8px; white-space: nowrap;
  padding: 6px 6px 6px 14px; border-radius: 20px; background: var(--tint); color: #fff; pointer-events: auto; user-select: none }
#label.raised { bottom: auto; top: 12px }
[data-state=idle] #label { pointer-events: none }
[data-button] { padding: 6px 11px; border-radius: 14px; background: #fff; color: #1f1b2e; cursor: pointer }
[data-button=resume], [data-state=yielded] :is([data-button=take-over], #cursor, #ring), [data-state=reading] #cursor { display: none }
[data-state=yielded] [data-button=resume] { display: block }
#cursor, #ring { position: fixed; left: 0; top: 0; visibility: hidden; box-sizing: border-box }
#cursor { width: 18px; height: 24px; transition: translate .15s ease-out; filter: drop-shadow(0 0 1px #fff) drop-shadow(0 0 1px #fff) }
#cursor::before { content: ''; display: block; height: 100%; background: var(--tint);
  clip-path: polygon(0 0, 100% 58%, 56% 62%, 78% 94%, 60% 100%, 38% 69%, 0 88%) }
#ring { border: 2px solid var(--tint); border-radius: 7px }
@media (prefers-reduced-motion: reduce) { #frame, #cursor { transition: none } }
@media print { #frame { display: none } }`;

/** @type {Record<string, {label: string, prefix: string}>} */
const PRESENCES = {
  driving: { label: 'agent in control', prefix: '[yoke] ' },
  reading: { label: 'agent reading', prefix: '[yoke reading] ' },
  yielded: { label: 'you are in control', prefix: '[yoke paused] ' },
};
const TITLE_PREFIX = /\[yoke( reading| paused)?\] ?/g;
/** The driver repeats itself more often than this, so silence means that it has died. */
const OVERLAY_LIFE = 4000;
/** Too short for a person to notice. */
const DRAWING_DELAY = 80;

/** @type {HTMLElement | null} */
let overlayHost = null;
/** @type {ShadowRoot | null} */
let overlayRoot = null;
const overlayExpiry = countdown();
const ringExpiry = countdown();
const drawSoon = easel();
const pointSoon = easel();
let titlePrefix = '';
let isConcealed = false;
/** While a navigation is pending, as when its request is held, the browser delivers nothing from the driver. */
let leaving = false;
/** @type {any} */ (window).navigation?.addEventListener('navigate', (/** @type {any} */ event) => (leaving = !event.destination.sameDocument && event.downloadRequest === null));

/** @param {string} id */
const overlayPart = (id) => /** @type {HTMLElement} */ (overlayRoot?.getElementById(id));

function buildOverlay() {
  /** @type {(id: string, ...children: (Node | string)[]) => HTMLElement} */
  const part = (id, ...children) => {
    const el = /** @type {HTMLElement} */ (document.createElementNS('http://www.w3.org/1999/xhtml', 'div'));
    el.id = id;
    el.append(...children);
    return el;
  };
  const buttons = [['take-over', 'Take over'], ['resume', 'Resume'], ['stop', 'Stop']].map(([id, text]) => {
    const button = part(id, text);
    button.dataset.button = id;
    return button;
  });
  const frame = part('frame', part('ring'), part('cursor'), part('label', part('text'), ...buttons));
  frame.popover = 'manual';
  frame.classList.toggle('concealed', isConcealed);
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(OVERLAY_STYLE);
  overlayHost = part('');
  overlayHost.removeAttribute('id');
  overlayHost.setAttribute('aria-hidden', 'true');
  overlayRoot = overlayHost.attachShadow({ mode: 'closed' });
  overlayRoot.adoptedStyleSheets = [sheet];
  overlayRoot.append(frame);
  for (const type of ['pointerdown', 'mousedown', 'pointerup', 'mouseup', 'click']) overlayHost.addEventListener(type, (event) => event.stopPropagation());
  return overlayHost;
}

/**
 * Gives a named session a colour of its own.
 * @param {string} driver
 */
const tintFor = (driver) => `hsl(${[...driver].reduce((hue, letter) => (hue * 31 + letter.charCodeAt(0)) % 360, 0)} 70% 35%)`;

const pageTitle = () => document.title.replace(TITLE_PREFIX, '');

function markTitle() {
  const title = (titlePrefix + pageTitle()).trim();
  if (document.title !== title) document.title = title;
}

/**
 * @param {string} state
 * @param {string} driver
 * @param {Point | null} [pointer] Where the cursor was on the page before.
 */
function showOverlay(state, driver, pointer) {
  state ||= 'idle';
  const presence = PRESENCES[state];
  leaving = false;
  overlayExpiry(presence ? OVERLAY_LIFE : 700, presence ? expireOverlay : () => overlayHost?.remove());
  const wasMarked = titlePrefix !== '';
  titlePrefix = presence?.prefix ?? '';
  if (!document.body || (!presence && !overlayHost && !wasMarked)) {
    if (presence && document.readyState === 'loading') document.addEventListener('DOMContentLoaded', () => titlePrefix && showOverlay(state, driver, pointer), { once: true });
    return;
  }
  listenForInput();
  markTitle();
  if (overlayHost) drawOverlay(state, driver, pointer);
  else drawSoon(() => presence && drawOverlay(state, driver, pointer));
}

/**
 * Puts off drawing until a quick action is over, and draws only the latest.
 * @returns {(draw: () => void) => void}
 */
function easel() {
  /** @type {(() => void) | null} */
  let pending = null;
  return (draw) => {
    if (!pending) {
      afterDelay(DRAWING_DELAY, () => {
        pending?.();
        pending = null;
      });
    }
    pending = draw;
  };
}

/**
 * @param {string} state
 * @param {string} driver
 * @param {Point | null} [pointer]
 */
function drawOverlay(state, driver, pointer) {
  const presence = PRESENCES[state];
  const host = overlayHost ?? buildOverlay();
  if (!host.isConnected) document.documentElement.append(host);
  const frame = overlayPart('frame');
  if (!frame.matches(':popover-open')) frame.showPopover();
  if (pointer) moveCursor(pointer);
  if (frame.dataset.state !== state) {
    frame.dataset.state = state;
    frame.style.setProperty('--tint', presence && state !== 'yielded' && !driver.startsWith('yoke') ? tintFor(driver) : '');
    if (presence) overlayPart('text').textContent = `${driver} · ${presence.label}`;
  }
}

function expireOverlay() {
  if (leaving) overlayExpiry(5 * 60_000, () => showOverlay('idle', ''));
  else showOverlay('idle', '');
}

/** @param {Point} point */
const moveCursor = ({ x, y }) => (overlayPart('cursor').style.cssText = `visibility:visible;translate:${x}px ${y}px`);

/**
 * Moves the cursor and the ring. Nothing waits for them.
 * @param {Point} point
 * @param {Area} box
 */
function pointAt(point, box) {
  pointSoon(() => {
    if (!overlayRoot) return;
    const ring = overlayPart('ring').style;
    moveCursor(point);
    ring.cssText = `visibility:visible;translate:${box.left - 4}px ${box.top - 4}px;width:${box.right - box.left + 8}px;height:${box.bottom - box.top + 8}px`;
    ringExpiry(1200, () => (ring.visibility = 'hidden'));
  });
}

/** Moves the label out of the way of a press. */
const dodgePointer = () => overlayPart('label').classList.toggle('raised');

/** @type {(x: number, y: number) => string} */
const overlayButtonAt = (x, y) => overlayRoot?.elementFromPoint(x, y)?.getAttribute('data-button') ?? '';

/** @param {boolean} concealed */
function concealOverlay(concealed) {
  isConcealed = concealed;
  if (overlayRoot) overlayPart('frame').classList.toggle('concealed', concealed);
  if (!titlePrefix) return;
  if (concealed) document.title = pageTitle();
  else markTitle();
}
