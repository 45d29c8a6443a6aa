//go:build !race

package testkit

// Racing reports whether the tests, and so the binary that they start, have the race detector.
const Racing = false
