// What the page's own timeline remembers of its load.

function timedRequests() {
  const entries = /** @type {PerformanceResourceTiming[]} */ ([...performance.getEntriesByType('navigation'), ...performance.getEntriesByType('resource')]);
  return entries.map((entry) => ({
    url: entry.name,
    type: entry.entryType === 'navigation' ? 'document' : entry.initiatorType,
    status: entry.responseStatus,
    size: entry.transferSize || entry.encodedBodySize,
    took: entry.duration,
    began: entry.startTime,
    blocking: /** @type {any} */ (entry).renderBlockingStatus === 'blocking',
  }));
}
