// Package devtest holds the tests of Dev mode, which drive its tools in a real browser.
package devtest
