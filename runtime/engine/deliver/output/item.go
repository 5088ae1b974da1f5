// Package output writes a run's items to a file or to standard output, in one of several formats.
package output

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"scrape/runtime/web/jsontext"
)

// Item returns an item's stored form: its JSON object, and on a second line, if any of its fields is nil, the
// names of all of them.
func Item(object []byte, columns []string) []byte {
	if len(columns) > 0 {
		object = append(object, '\n')
	}
	for _, name := range columns {
		object = jsontext.AppendString(object, name)
	}
	return object
}

// ObjectOf returns a stored item's JSON object.
func ObjectOf(item []byte) []byte {
	object, _, _ := bytes.Cut(item, []byte{'\n'})
	return object
}

// Items visits a run's stored items in order. It can be called more than once.
type Items func(visit func(item []byte) error) error

// EachField visits an item's fields with their JSON values; a nil field has none.
func EachField(item []byte, visit func(name, value string)) {
	object, columns, _ := bytes.Cut(item, []byte{'\n'})
	for names := jsontext.NewReader(string(columns)); names.Peek() != 0; {
		visit(names.Text(), "")
	}
	fields := jsontext.NewReader(string(object))
	for fields.Enter(); fields.More(); {
		visit(fields.Text(), fields.Raw())
	}
}

// valueKind is a set of the kinds of value in a column.
type valueKind uint8

const (
	hasText valueKind = 1 << iota
	hasInteger
	hasFraction
	hasBoolean
	hasNested

	hasNumber = hasInteger | hasFraction
)

func kindOf(value string) valueKind {
	switch {
	case value == "" || value == "null":
		return 0
	case value[0] == '"':
		return hasText
	case value[0] == '{' || value[0] == '[':
		return hasNested
	case value == "true" || value == "false":
		return hasBoolean
	case strings.ContainsAny(value, ".eE"):
		return hasFraction
	}
	return hasInteger
}

// table is the items as rows: one column for each field of any item, in order of first appearance.
type table struct {
	items   Items
	columns []string
	kinds   []valueKind
	index   map[string]int
	rows    int
	ascii   bool
}

func tabulate(items Items) (*table, error) {
	t := &table{items: items, index: map[string]int{}, ascii: true}
	return t, items(func(item []byte) error {
		t.rows++
		t.ascii = t.ascii && !slices.ContainsFunc(item, func(b byte) bool { return b >= 0x80 })
		EachField(item, func(name, value string) {
			column, known := t.index[name]
			if !known {
				column = len(t.columns)
				t.index[name], t.columns, t.kinds = column, append(t.columns, name), append(t.kinds, 0)
			}
			t.kinds[column] |= kindOf(value)
		})
		return nil
	})
}

// eachRow visits each item's JSON values by column; a missing or null one is "". The row is reused.
func (t *table) eachRow(visit func(row []string) error) error {
	row := make([]string, len(t.columns))
	return t.items(func(item []byte) error {
		clear(row)
		EachField(item, func(name, value string) {
			if value != "null" {
				row[t.index[name]] = value
			}
		})
		return visit(row)
	})
}

// CellText returns a JSON value as one cell: a string as it is, and anything else, nested or not, as its JSON.
func CellText(value string) string {
	if kindOf(value) == hasText {
		return jsontext.Unquote(value)
	}
	return value
}

// typedCell returns a JSON value as nil, a bool, an int64, a float64, or else its CellText.
func typedCell(value string) any {
	switch kindOf(value) {
	case 0:
		return nil
	case hasBoolean:
		return value == "true"
	case hasInteger:
		number, _ := strconv.ParseInt(value, 10, 64) // items hold none beyond 2^53
		return number
	case hasFraction:
		number, _ := strconv.ParseFloat(value, 64)
		return number
	}
	return CellText(value)
}

// needOneColumn gives a table with no fields an empty column, for the formats that cannot do without.
func (t *table) needOneColumn() {
	if len(t.columns) == 0 {
		t.columns, t.kinds = []string{"_empty"}, []valueKind{0}
	}
}

// Key returns what identifies an item by the values of some fields, or the zero key if there are none. It fails if
// one of them is empty.
func Key(fields []string, item []byte) (key [16]byte, err error) {
	if len(fields) == 0 {
		return key, nil
	}
	values := make([]string, len(fields))
	EachField(item, func(name, value string) {
		if i := slices.Index(fields, name); i >= 0 && IsFilled(value) {
			values[i] = value
		}
	})
	if i := slices.Index(values, ""); i >= 0 {
		return key, fmt.Errorf("the item has no %s, which is the site's key and may not be empty", fields[i])
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", values))
	return [16]byte(sum[:len(key)]), nil
}
