// Package enginetest holds the page engine's tests and benchmarks. They go through
// the tool table, as every caller does, against hard pages in real Chromium.
package enginetest
