package learn

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"scrape/runtime/web/charset"
	"scrape/runtime/web/dom"
	"scrape/runtime/web/jsontext"
	"scrape/runtime/web/weburl"
)

// Example is an item, and the page that it is on.
type Example struct {
	URL    *weburl.URL
	Values []Value
	// Page is for the caller to fill in.
	Page dom.Node
}

// Value is one field of an example. With no texts, the page has none.
type Value struct {
	Field            string
	Texts            []string
	IsList, IsNumber bool
}

// ReadArguments reads URL NAME=VALUE..., again and again. A name that repeats makes a list.
func ReadArguments(args []string) (examples []Example, err error) {
	for _, arg := range args {
		name, text, isValue := strings.Cut(arg, "=")
		if !isValue || len(examples) == 0 || strings.Contains(name, "/") {
			url, err := weburl.ParseTyped(arg)
			if err != nil || (isValue && !strings.Contains(name, "/")) {
				return nil, fmt.Errorf("%q is no URL; want a URL, and then NAME=VALUE for each field", arg)
			}
			examples = append(examples, Example{URL: url})
			continue
		} else if name == "" {
			return nil, fmt.Errorf("%q names no field", arg)
		}
		examples[len(examples)-1].add(name, text)
	}
	for _, e := range examples {
		if len(e.Values) == 0 {
			return nil, fmt.Errorf(`%s has no values; add some as NAME="text on the page"`, weburl.Redact(e.URL.String()))
		}
	}
	return examples, nil
}

func (e *Example) value(field string) *Value {
	for i := range e.Values {
		if e.Values[i].Field == field {
			return &e.Values[i]
		}
	}
	return nil
}

func (e *Example) add(field, text string) *Value {
	v := e.value(field)
	if v == nil {
		e.Values = append(e.Values, Value{Field: field})
		v = &e.Values[len(e.Values)-1]
	}
	text = dom.Fold(text)
	if text != "" {
		v.Texts = append(v.Texts, text)
	}
	v.IsList = v.IsList || len(v.Texts) > 1
	return v
}

// ReadFile reads lines of {"url": ..., "item": {...}}, or a JSON list of those.
func ReadFile(name string, content []byte) (examples []Example, err error) {
	text := string(content)
	if encoding, isMarked := charset.Unicode(content); isMarked {
		text = encoding.Decode(content)
	} else if !utf8.ValidString(text) {
		text = charset.Guess(content).Decode(content)
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	if strings.HasPrefix(strings.TrimSpace(text), "[") {
		_, _ = decoder.Token() // it is the bracket
	}
	for decoder.More() {
		rest := text[decoder.InputOffset():]
		line := 1 + strings.Count(text[:len(text)-len(strings.TrimLeft(rest, ", \t\r\n"))], "\n")
		example, err := readExample(decoder)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, line, err)
		}
		examples = append(examples, example)
	}
	if len(examples) == 0 {
		return nil, fmt.Errorf("%s has no example; %w", name, errShape)
	}
	return examples, nil
}

var errShape = errors.New(`each line is like {"url": "https://...", "item": {"title": "Dune"}}`)

func readExample(decoder *json.Decoder) (e Example, err error) {
	var line struct {
		URL  string
		Item json.RawMessage
	}
	if decoder.Decode(&line) != nil || line.URL == "" || len(line.Item) == 0 || line.Item[0] != '{' {
		return e, errShape
	}
	if e.URL, err = weburl.ParseTyped(line.URL); err != nil {
		return e, err
	}
	r := jsontext.NewReader(string(line.Item))
	for r.Enter(); r.More() && err == nil; {
		field := r.Text()
		if r.Peek() != '[' {
			err = e.readMember(field, r)
			continue
		}
		e.add(field, "").IsList = true
		for r.Enter(); err == nil && r.More(); {
			err = e.readMember(field, r)
		}
	}
	if err == nil && len(e.Values) == 0 {
		err = errShape
	}
	return e, err
}

func (e *Example) readMember(field string, r *jsontext.Reader) error {
	switch r.Peek() {
	case '"':
		e.add(field, r.Text())
	case 'n':
		r.Raw()
		e.add(field, "")
	case '{', '[', 't', 'f':
		return fmt.Errorf("%s must be text, a number, a list of those, or null", field)
	default:
		e.add(field, r.Raw()).IsNumber = true
	}
	return nil
}
