// Package output says where a run's items go, reads their stored form, and writes them to files and streams in several
// formats. The package database lands them in tables.
package output

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"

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

// DefaultDataset is that of the items for which the script names none.
const DefaultDataset = "items"

// InDataset adds a dataset's name to the result of Item, on a third line.
func InDataset(item []byte, dataset string) []byte {
	if dataset == DefaultDataset {
		return item
	}
	if bytes.IndexByte(item, '\n') < 0 {
		item = append(item, '\n')
	}
	return append(append(item, '\n'), dataset...)
}

func linesOf(item []byte) (object, columns, dataset []byte) {
	object, rest, _ := bytes.Cut(item, []byte{'\n'})
	columns, dataset, _ = bytes.Cut(rest, []byte{'\n'})
	return object, columns, dataset
}

// DatasetOf returns the name of a stored item's dataset.
func DatasetOf(item []byte) string {
	if _, _, dataset := linesOf(item); len(dataset) > 0 {
		return string(dataset)
	}
	return DefaultDataset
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
	object, columns, _ := linesOf(item)
	for names := jsontext.NewReader(string(columns)); names.Peek() != 0; {
		visit(names.Text(), "")
	}
	fields := jsontext.NewReader(string(object))
	for fields.Enter(); fields.More(); {
		visit(fields.Text(), fields.Raw())
	}
}

// Kind is a set of the kinds of JSON value. Null is none.
type Kind uint8

// The kinds.
const (
	Text Kind = 1 << iota
	Integer
	Fraction
	Boolean
	Nested

	Number  = Integer | Fraction
	AnyKind = Text | Number | Boolean | Nested
)

// KindOf returns that of a field's JSON.
func KindOf(value string) Kind {
	if value == "" {
		return 0
	}
	switch value[0] {
	case 'n':
		return 0
	case '"':
		return Text
	case '{', '[':
		return Nested
	case 't', 'f':
		return Boolean
	}
	for i := range len(value) {
		if value[i] > '9' || value[i] == '.' {
			return Fraction
		}
	}
	return Integer
}

// CellText returns a JSON value as one cell: a string as it is, and anything else, nested or not, as its JSON.
func CellText(value string) string {
	if KindOf(value) == Text {
		return jsontext.Unquote(value)
	}
	return value
}

// TypedCell returns a JSON value as nil, a bool, an int64, a float64, or else its CellText.
func TypedCell(value string) any {
	switch KindOf(value) {
	case 0:
		return nil
	case Boolean:
		return value == "true"
	case Integer:
		number, _ := strconv.ParseInt(value, 10, 64) // items hold none beyond 2^53
		return number
	case Fraction:
		number, _ := strconv.ParseFloat(value, 64)
		return number
	}
	return CellText(value)
}

// Key returns what identifies an item within its dataset by the values of some fields, or the zero key if there are
// none. It fails if one of them is empty.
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
	_, _, dataset := linesOf(item)
	if i := slices.Index(values, ""); i >= 0 && len(dataset) > 0 {
		return key, fmt.Errorf("the item has no %s, which is the key of %s and may not be empty", fields[i], dataset)
	} else if i >= 0 {
		return key, fmt.Errorf("the item has no %s, which is the site's key and may not be empty", fields[i])
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%s%q", dataset, values))
	return [16]byte(sum[:len(key)]), nil
}
