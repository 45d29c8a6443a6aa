package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFileSize = 1 << 20

// Load reads the file at path. A missing file gives the defaults; an error
// names the line at fault.
func Load(path string) (Config, error) {
	text, err := readText(path)
	if err != nil {
		return Config{}, err
	}
	config, err := parse(text)
	if err != nil {
		return Config{}, fmt.Errorf("%s, %w", path, err)
	}
	return config, nil
}

func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the settings: %w", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read the settings: %w", err)
	}
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("%s is over 1 MB, too large for a settings file; move it away or shorten it", path)
	}
	return plainText(data)
}

// plainText turns what an editor saved into UTF-8 with LF line ends.
func plainText(data []byte) ([]byte, error) {
	unmarked := unicode.UTF8.NewDecoder()
	if !utf8.Valid(data) {
		unmarked = charmap.Windows1252.NewDecoder()
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(unmarked), data)
	return []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))), err
}

func parse(text []byte) (Config, error) {
	config := Default()
	if err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&config); err != nil {
		return Config{}, explain(err)
	}
	if bad := config.check(); bad != nil {
		return Config{}, fmt.Errorf("line %d: %s %s", lineOf(text, bad.key), bad.key, bad.advice)
	}
	return config, nil
}

// explain words the decoder's error for someone who has never seen the Go types.
func explain(err error) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		first := unknown.Errors[0]
		line, _ := first.Position()
		_, known := follow(first.Key())
		return fmt.Errorf("line %d: unknown key %q; the keys here are %s", line, strings.Join(first.Key(), "."), strings.Join(known, ", "))
	}
	decoding, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return err
	}
	line, _ := decoding.Position()
	reason := strings.TrimPrefix(decoding.Error(), "toml: ")
	if want, _ := follow(decoding.Key()); want != nil && len(decoding.Key()) > 0 && strings.HasPrefix(reason, "cannot ") {
		return fmt.Errorf("line %d: %s must be %s", line, strings.Join(decoding.Key(), "."), describe(want))
	}
	return fmt.Errorf("line %d: this is not valid TOML (%s)", line, reason)
}

// follow returns the type that key names, or else the keys known where it goes astray.
func follow(key []string) (found reflect.Type, known []string) {
	found = reflect.TypeFor[Config]()
	for _, part := range key {
		if found.Kind() == reflect.Map {
			found = found.Elem()
			continue
		}
		if found.Kind() != reflect.Struct {
			break
		}
		fields := reflect.VisibleFields(found)
		found, known = nil, nil
		for _, field := range fields {
			name, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
			if name == "" {
				continue
			}
			known = append(known, name)
			if strings.EqualFold(name, part) {
				found = field.Type
			}
		}
		if found == nil {
			break
		}
	}
	return found, known
}

func describe(t reflect.Type) string {
	switch {
	case t == reflect.TypeFor[Switch]():
		return `"auto", "on" or "off"`
	case t == reflect.TypeFor[Seconds]():
		return "a whole number of seconds"
	case t.Kind() == reflect.Int:
		return "a whole number"
	case t.Kind() == reflect.Float64:
		return "a number"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case t.Kind() == reflect.String:
		return "text in quotes"
	case t.Kind() == reflect.Slice:
		return `a list, such as ["a", "b"]`
	}
	return "a table"
}
