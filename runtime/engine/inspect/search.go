package inspect

import (
	"bytes"
	"errors"
	"strings"

	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/store"
	"scrape/runtime/web/jsontext"
)

// searchFor returns the test of whether any of a stored item's values holds a text, in any letter case.
func searchFor(text string) func(item []byte) bool {
	text = strings.ToLower(text)
	quoted := jsontext.AppendString(nil, text)
	return func(item []byte) bool {
		object := output.ObjectOf(item)
		return text == "" || (bytes.Contains(bytes.ToLower(object), quoted[1:len(quoted)-1]) && holds(jsontext.NewReader(string(object)), text))
	}
}

// holds reads the next value, however nested. Names of fields are no part of it.
func holds(values *jsontext.Reader, text string) bool {
	first := values.Peek()
	if first != '{' && first != '[' {
		value := values.Raw()
		return value != "null" && strings.Contains(strings.ToLower(output.CellText(value)), text)
	}
	for values.Enter(); values.More(); {
		if first == '{' {
			values.Raw()
		}
		if holds(values, text) {
			return true
		}
	}
	return false
}

var errEnough = errors.New("enough items")

// sendItems sends those that a question asks for. Where it chooses among them and has a limit, the count of all matches follows.
func sendItems(run store.View, q Question, send func(Answer) error) error {
	matches, counts := searchFor(q.Search), q.Search+q.Dataset != "" && q.Limit > 0
	next, found, sent := q.From, int64(0), int64(0)
	if counts {
		next = 0
	}
	err := run.Items(next, func(item []byte) error {
		position := next
		next++
		if (q.Dataset != "" && output.DatasetOf(item) != q.Dataset) || !matches(item) {
			return nil
		}
		found++
		switch isFull := q.Limit > 0 && sent == q.Limit; {
		case isFull && !counts:
			return errEnough
		case isFull || position < q.From:
			return nil
		}
		sent++
		return send(Answer{Item: item, Position: position})
	})
	switch {
	case errors.Is(err, errEnough):
		return nil
	case err == nil && counts:
		return send(Answer{Matches: found})
	}
	return err
}
