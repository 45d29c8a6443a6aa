// Package textfile reads text files as people save them.
package textfile

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the size of the largest text that is read.
const MaxBytes = 4 << 20

// Read returns a file as UTF-8 with Unix line endings. It takes UTF-8, UTF-16
// with a byte order mark, and Windows-1252. isText is false for other files.
func Read(path string) (text string, isText bool, err error) {
	file, err := os.Open(path)
	if err != nil {
		return "", false, err
	}
	defer file.Close()
	raw, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if err != nil {
		return "", false, err
	}
	unmarked := unicode.UTF8.NewDecoder()
	if !utf8.Valid(raw) {
		unmarked = charmap.Windows1252.NewDecoder()
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(unmarked), raw)
	switch {
	case err != nil:
		return "", false, fmt.Errorf("reading %s: %w", path, err)
	case bytes.IndexByte(decoded, 0) >= 0 || bytes.HasPrefix(decoded, []byte("%PDF-")):
		return "", false, nil
	case len(raw) > MaxBytes:
		return "", false, fmt.Errorf("%s holds more than %d MB of text; give a part of it", path, MaxBytes>>20)
	}
	text = strings.ToValidUTF8(string(decoded), "\uFFFD") // What follows a UTF-8 mark is not checked above.
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), true, nil
}
