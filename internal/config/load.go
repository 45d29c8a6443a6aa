package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"strings"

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
