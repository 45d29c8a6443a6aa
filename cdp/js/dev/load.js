// What the page's own timeline remembers of its load.

function timedRequests() {
  const entries = /** @type {PerformanceResourceTiming[]} */ ([...performance.getEntriesByType('navigation'), ...performance.getEntriesByType('resource')]);
  return entries.map((entry) => ({
    url: entry.name,
    type: entry.entryType === 'navigation' ? 'document' : entry.initiatorType,
    status: entry.responseStatus,
    size: entry.transferSize || entry.encodedBodySize,
    took: Math.max(0, entry.responseEnd - entry.startTime),
    blocking: /** @type {any} */ (entry).renderBlockingStatus === 'blocking',
  }));
}

/**
 * @param {string} type
 * @returns {any[]}
 */
function buffered(type) {
  const observer = new PerformanceObserver(() => {});
  observer.observe({ type, buffered: true });
  const entries = observer.takeRecords();
  observer.disconnect();
  return entries;
}

/** Cumulative layout shift is that of the worst burst: shifts under a second apart, for up to five seconds. */
function layoutShift() {
  const shifts = buffered('layout-shift').filter((shift) => !shift.hadRecentInput);
  let [worst, burst, began, last] = [0, 0, -Infinity, -Infinity];
  for (const { startTime, value } of shifts) {
    if (startTime - last > 1000 || startTime - began > 5000) [burst, began] = [0, startTime];
    [burst, last] = [burst + value, startTime];
    worst = Math.max(worst, burst);
  }
  const [largest] = shifts.toSorted((a, b) => b.value - a.value);
  return { cls: worst, shifted: largest?.sources.length ? describeShift(largest) : '' };
}

/**
 * Says how far content moved, and names what is of just that height and so probably pushed it.
 * @param {{value: number, sources: {node?: Node, previousRect: DOMRect, currentRect: DOMRect}[]}} shift
 */
function describeShift({ value, sources }) {
  const distances = sources.map(({ previousRect: from, currentRect: to }) => Math.hypot(to.x - from.x, to.y - from.y));
  const named = Math.max(...distances);
  const { node } = sources[distances.indexOf(named)];
  const moved = node instanceof Element ? node : node?.parentElement;
  if (!moved) return '';
  // Chrome leaves out what moved inside something else that moved, but the score is area times the longest move.
  const boxes = sources.flatMap((source) => [source.previousRect, source.currentRect]);
  const span = (/** @type {'left' | 'top'} */ start, /** @type {'right' | 'bottom'} */ end) => Math.max(...boxes.map((box) => box[end])) - Math.min(...boxes.map((box) => box[start]));
  const scored = (value * innerWidth * innerHeight * Math.max(innerWidth, innerHeight)) / (span('left', 'right') * span('top', 'bottom'));
  const inner = scored > 1.5 * named;
  const distance = inner ? scored : named;
  const pusher = [...(inner ? moved : document).querySelectorAll('body *')].slice(0, 5000).findLast((el) => {
    const { top, height } = el.getBoundingClientRect();
    return Math.abs(height - distance) < distance / 10 && top + scrollY < innerHeight && !el.contains(moved) && (inner || !moved.contains(el));
  });
  return `${inner ? 'content in ' : ''}${selectorOf(moved)} moved ${Math.round(distance)}px${pusher ? `, about the height of ${selectorOf(pusher)}` : ''}`;
}

async function loadReport() {
  await nextFrame();
  const [load] = buffered('navigation');
  const largest = buffered('largest-contentful-paint').at(-1);
  const scripts = buffered('long-animation-frame').flatMap((frame) => frame.scripts);
  return {
    firstByte: load?.responseStart,
    firstPaint: buffered('paint').find((paint) => paint.name === 'first-contentful-paint')?.startTime,
    loaded: load?.loadEventEnd,
    lcp: largest?.startTime,
    largest: largest?.element ? `${selectorOf(largest.element)} ${largest.url}` : '',
    ...layoutShift(),
    longTasks: buffered('longtask').map((task) => task.duration),
    scripts: scripts.filter((script) => script.duration >= 50 && script.sourceURL).map((script) => ({ url: script.sourceURL, name: script.sourceFunctionName, took: script.duration })),
    requests: timedRequests(),
  };
}
