package safetext

import (
	"encoding/json"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Cell gives text that a spreadsheet would run as a formula a leading apostrophe.
func Cell(text string) string {
	// Control and zero-width characters may be dropped on the way to the spreadsheet.
	visible := strings.TrimLeftFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	negativeNumber := json.Valid([]byte(visible))
	if r, _ := utf8.DecodeRuneInString(visible); strings.ContainsRune("=+-@＝＋－＠", r) && !negativeNumber {
		return "'" + text
	}
	return text
}
