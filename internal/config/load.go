package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"strings"
	"unicode"

	"github.com/pelletier/go-toml/v2"

	"yoke/internal/textfile"
)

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
	text, isText, err := textfile.Read(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("cannot read the settings: %w", err)
	case !isText:
		return nil, fmt.Errorf("%s is not a text file; save it as UTF-8", path)
	}
	return []byte(text), nil
}

func parse(text []byte) (Config, error) {
	config := Default()
	if err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&config); err != nil {
		return Config{}, explain(err, string(text))
	}
	if bad := config.check(); bad != nil {
		return Config{}, fmt.Errorf("line %d: %s %s", lineOf(text, bad.key), bad.key, bad.advice)
	}
	return config, nil
}

// explain words the decoder's error for someone who has never seen the Go types.
func explain(err error, text string) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		first := unknown.Errors[0]
		line, _ := first.Position()
		if name := strings.ToLower(first.Key()[len(first.Key())-1]); name == "key" || strings.HasPrefix(name, "api") && strings.HasSuffix(name, "key") {
			return fmt.Errorf("line %d: an API key does not go in this file; store it with `yoke providers key PROVIDER`", line)
		}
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
	lines := strings.Split(text, "\n")
	return fmt.Errorf("line %d: this is not valid TOML (%s)", line, cmp.Or(usualSlip(lines[min(line, len(lines))-1]), reason))
}

// usualSlip names what an editor or a person most often does to a line, or returns "".
func usualSlip(line string) string {
	line, _, _ = strings.Cut(line, " #")
	_, value, isSetting := strings.Cut(line, "=")
	value = strings.TrimSpace(value)
	switch {
	case strings.ContainsAny(line, "“”‘’"):
		return `it has curly quotes; use straight ones, as in "text"`
	case strings.ContainsRune(line, '\u00a0'):
		return "it has a no-break space; use an ordinary one"
	case strings.HasPrefix(value, `"`) && strings.Contains(value, `:\`):
		return `put a Windows path in single quotes, as in 'C:\Users'`
	case isSetting && value != "" && value != "true" && value != "false" && unicode.IsLetter([]rune(value)[0]):
		return `text goes in quotes, and a switch is true or false`
	}
	return ""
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
