// Package extract holds an answer to a JSON Schema, and writes it as CSV.
package extract

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"yoke/internal/safetext"
)

// Rows is the schema of any table.
const Rows = `{"type":"array","items":{"type":"object"}}`

// Schema is the shape that an answer must have.
type Schema struct {
	// JSON is the schema without white space, for a prompt.
	JSON     json.RawMessage
	resolved *jsonschema.Resolved
}

// Parse reads a JSON Schema. It never fetches a reference.
func Parse(text string) (*Schema, error) {
	var compact bytes.Buffer
	if err := json.Compact(&compact, []byte(text)); err != nil {
		return nil, fmt.Errorf("it is not JSON: %w", err)
	}
	var schema jsonschema.Schema
	if err := json.Unmarshal(compact.Bytes(), &schema); err != nil {
		return nil, fmt.Errorf("it is not a JSON Schema: %w", err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return nil, fmt.Errorf("it is not a usable JSON Schema: %w", err)
	}
	return &Schema{compact.Bytes(), resolved}, nil
}

// Check returns the JSON in a reply, without any words or fence around it, if it fits.
func (s *Schema) Check(reply string) (string, error) {
	text := strings.TrimSpace(reply)
	if _, fenced, ok := strings.Cut(text, "```"); ok && !json.Valid([]byte(text)) {
		fenced, _, _ = strings.Cut(strings.TrimPrefix(fenced, "json"), "```")
		text = strings.TrimSpace(fenced)
	}
	if from, to := strings.IndexAny(text, "{["), strings.LastIndexAny(text, "}]"); from >= 0 && to > from && !json.Valid([]byte(text)) {
		text = text[from : to+1]
	}
	var value any
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		return "", fmt.Errorf("it is not JSON: %w", err)
	}
	if err := s.resolved.Validate(value); err != nil {
		return "", err
	}
	return text, nil
}

// WriteCSV writes a list of objects, an object holding just such a list, or a
// single object. Columns are in the order first seen. Text that a spreadsheet
// would run as a formula gets a leading apostrophe.
func WriteCSV(w io.Writer, answer string) error {
	rows, err := rowsOf(json.RawMessage(answer))
	if err != nil {
		return err
	}
	var columns []string
	records := make([]map[string]json.RawMessage, len(rows))
	for i, row := range rows {
		keys, values, err := members(row)
		if err != nil {
			return err
		}
		records[i] = values
		for _, key := range keys {
			if !slices.Contains(columns, key) {
				columns = append(columns, key)
			}
		}
	}
	if len(columns) == 0 {
		return nil
	}
	table := make([][]string, len(records)+1)
	for _, column := range columns {
		table[0] = append(table[0], safetext.Cell(column))
		for i, record := range records {
			table[i+1] = append(table[i+1], cell(record[column]))
		}
	}
	return csv.NewWriter(w).WriteAll(table)
}

func rowsOf(answer json.RawMessage) (rows []json.RawMessage, err error) {
	if json.Unmarshal(answer, &rows) == nil {
		return rows, nil
	}
	keys, values, err := members(answer)
	if len(keys) == 1 && json.Unmarshal(values[keys[0]], &rows) == nil {
		return rows, nil
	}
	return []json.RawMessage{answer}, err
}

func members(object json.RawMessage) (keys []string, values map[string]json.RawMessage, err error) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return nil, nil, errors.New("the answer is not a list of objects, so it has no columns")
	}
	values = map[string]json.RawMessage{}
	for decoder.More() {
		token, err := decoder.Token()
		if err != nil {
			return nil, nil, err
		}
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return nil, nil, err
		}
		key, _ := token.(string)
		keys, values[key] = append(keys, key), value
	}
	return keys, values, nil
}

func cell(value json.RawMessage) string {
	var text string
	if value == nil || json.Unmarshal(value, &text) == nil {
		return safetext.Cell(text)
	}
	var compact bytes.Buffer
	_ = json.Compact(&compact, value) // The decoder has checked it.
	return compact.String()
}
