// Package option reads the values of settings and options, from a script or the command line, with one style
// of error for all.
package option

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"scrape/runtime/suggest"
)

// Value is a bool, a float64, a string, a List, a Table, a Typed or an Other.
type Value any

// List is a sequence of values. An empty table in a script is an empty List.
type List []Value

// Table is a list of named values.
type Table []Field

// Field is a member of a Table.
type Field struct {
	Name  string
	Value Value
}

// Typed is text from the command line, which is read as whatever the setting wants.
type Typed string

// Other describes a value that no setting takes, such as "a function".
type Other string

// Setter stores one value.
type Setter func(Value) error

// To returns the Setter that reads a value into a variable.
func To[T any](variable *T, read func(Value) (T, error)) Setter {
	return func(v Value) error {
		value, err := read(v)
		if err == nil {
			*variable = value
		}
		return err
	}
}

// Fields are the setters of a table's fields.
type Fields map[string]Setter

// Names lists the fields in order.
func (f Fields) Names() []string { return slices.Sorted(maps.Keys(f)) }

// Set applies one field.
func (f Fields) Set(name string, v Value) error {
	if set := f[name]; set != nil {
		return Within(name, set(v))
	}
	return fmt.Errorf("unknown key %s%s", name, suggest.Choice(name, f.Names()))
}

// Apply is the Setter of the whole table.
func (f Fields) Apply(v Value) error {
	table, ok := AsTable(v)
	if !ok {
		return Mismatch(v, "a table of "+strings.Join(f.Names(), ", "))
	}
	for _, field := range table {
		if err := f.Set(field.Name, field.Value); err != nil {
			return err
		}
	}
	return nil
}

// AsTable accepts a Table or an empty List.
func AsTable(v Value) (Table, bool) {
	table, isTable := v.(Table)
	list, isList := v.(List)
	return table, isTable || (isList && len(list) == 0)
}

// Switch returns the Setter of a table that may also be true or false. A table means true.
func Switch(turn func(on bool), fields Fields) Setter {
	return func(v Value) error {
		on, err := Bool(v)
		turn(on || err != nil)
		if err != nil {
			return fields.Apply(v)
		}
		return nil
	}
}

type fieldError struct {
	path string
	err  error
}

func (e *fieldError) Unwrap() error { return e.err }

func (e *fieldError) Error() string { return e.path + ": " + e.err.Error() }

// Within puts a name in front of the dotted path of an error. It returns nil for nil.
func Within(name string, err error) error {
	var inner *fieldError
	switch {
	case err == nil:
		return nil
	case errors.As(err, &inner):
		return &fieldError{name + "." + inner.path, inner.err}
	}
	return &fieldError{name, err}
}

// Mismatch returns a MismatchError.
func Mismatch(v Value, want string) error { return &MismatchError{v, want} }

// MismatchError says that a value is not what was wanted.
type MismatchError struct {
	Got  Value
	Want string
}

func (e *MismatchError) Error() string {
	got := fmt.Sprint(e.Got)
	switch v := e.Got.(type) {
	case nil:
		got = "nil"
	case string, Typed:
		got = fmt.Sprintf("%q", v)
	case float64:
		got = strconv.FormatFloat(v, 'g', 14, 64)
	case List:
		got = "a list"
	case Table:
		got = "a table"
	}
	return fmt.Sprintf("got %s, want %s", got, e.Want)
}
