// Package value holds extracted data in JSON's shapes, with the order of keys kept.
package value

import (
	"encoding/json"
	"iter"
	"strconv"

	"scrape/runtime/web/jsontext"
)

// Value is nil, a bool, a string, a json.Number, a List or an *Object.
type Value = any

// List is a JSON array.
type List = []Value

// Object is a JSON object. Its zero value is empty, and a nil one can be read.
type Object struct {
	keys   []string
	values map[string]Value
}

// With sets a key, and returns the object.
func (o *Object) With(key string, v Value) *Object {
	if o.values == nil {
		o.values = map[string]Value{}
	}
	if _, isKnown := o.values[key]; !isKnown {
		o.keys = append(o.keys, key)
	}
	o.values[key] = v
	return o
}

// Of returns an object with one key.
func Of(key string, v Value) *Object { return new(Object).With(key, v) }

// Append adds to the list under a key.
func (o *Object) Append(key string, v Value) {
	list, _ := o.Get(key).(List)
	o.With(key, append(list, v))
}

// Get returns a key's value, or nil.
func (o *Object) Get(key string) Value {
	if o == nil {
		return nil
	}
	return o.values[key]
}

// Text returns a key's value if it is a string, or the first of its list if that is.
func (o *Object) Text(key string) string {
	text, _ := First(o.Get(key)).(string)
	return text
}

// Child is like Text, for an object.
func (o *Object) Child(key string) *Object {
	child, _ := First(o.Get(key)).(*Object)
	return child
}

// Len returns the count of keys.
func (o *Object) Len() int {
	if o == nil {
		return 0
	}
	return len(o.keys)
}

// All yields the members in order.
func (o *Object) All() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		for i := range o.Len() {
			if !yield(o.keys[i], o.values[o.keys[i]]) {
				return
			}
		}
	}
}

// Several returns a list as it is, nothing for nil, and any other value as a list of one.
func Several(v Value) List {
	if list, isList := v.(List); isList || v == nil {
		return list
	}
	return List{v}
}

// First returns the first of Several, or nil.
func First(v Value) Value {
	if list := Several(v); len(list) > 0 {
		return list[0]
	}
	return nil
}

// Unwrap returns the only member of a list, or else the list.
func Unwrap(list List) Value {
	if len(list) == 1 {
		return list[0]
	}
	return list
}

// Texts makes a List.
func Texts(texts []string) List {
	list := make(List, len(texts))
	for i, text := range texts {
		list[i] = text
	}
	return list
}

// AppendJSON appends v's JSON.
func AppendJSON(out []byte, v Value) []byte {
	switch v := v.(type) {
	case bool:
		return strconv.AppendBool(out, v)
	case string:
		return jsontext.AppendString(out, v)
	case json.Number:
		return append(out, v...)
	case List:
		out = append(out, '[')
		for i, member := range v {
			if i > 0 {
				out = append(out, ',')
			}
			out = AppendJSON(out, member)
		}
		return append(out, ']')
	case *Object:
		out = append(out, '{')
		for i := range v.Len() {
			if i > 0 {
				out = append(out, ',')
			}
			out = AppendJSON(append(jsontext.AppendString(out, v.keys[i]), ':'), v.values[v.keys[i]])
		}
		return append(out, '}')
	}
	return append(out, "null"...)
}

// JSON returns v's JSON.
func JSON(v Value) string { return string(AppendJSON(nil, v)) }
