// patchbay loads this into each Node process of a confined server. A child of the server cannot read /proc/self, so
// process.memoryUsage() would throw. There it reports the peak resident size in place of the present one.
"use strict";

const exact = process.memoryUsage;

function orElse(measure, estimate) {
  return () => {
    try {
      return measure();
    } catch (error) {
      if (error.code !== "EACCES") throw error;
      return estimate();
    }
  };
}

function peakSize() {
  return process.resourceUsage().maxRSS * 1024;
}

function estimateUsage() {
  const heap = require("v8").getHeapStatistics();
  return {
    rss: peakSize(),
    heapTotal: heap.total_heap_size,
    heapUsed: heap.used_heap_size,
    external: heap.external_memory || 0,
    arrayBuffers: 0,
  };
}

process.memoryUsage = orElse(exact, estimateUsage);
process.memoryUsage.rss = orElse(exact.rss, peakSize);
