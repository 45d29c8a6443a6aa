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
  /** @typedef {{node?: Node, previousRect: DOMRect, currentRect: DOMRect}} Source */
  /** @param {Source} source */
  const distance = ({ previousRect: from, currentRect: to }) => Math.round(Math.hypot(to.x - from.x, to.y - from.y));
  /** @type {Source[]} */
  const sources = shifts.toSorted((a, b) => b.value - a.value)[0]?.sources ?? [];
  const [furthest] = sources.toSorted((a, b) => distance(b) - distance(a));
  const el = furthest?.node instanceof Element ? furthest.node : furthest?.node?.parentElement;
  return { cls: worst, shifted: el ? `${selectorOf(el)} moved ${distance(furthest)}px` : '' };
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
