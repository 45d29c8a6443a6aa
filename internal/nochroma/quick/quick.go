// Package quick draws code for Glamour, without colours.
package quick

import "io"

// Highlight writes source as it is, whatever the language, formatter and style.
func Highlight(w io.Writer, source, _, _, _ string) error {
	_, err := io.WriteString(w, source)
	return err
}
