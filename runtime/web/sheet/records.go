package sheet

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"sync"
)

var jsonStart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*(\{\s*["}]|\[\s*(\{|\]\s*$))`) })

// startsAsJSON reports whether a text begins with an object, or a list of them.
func startsAsJSON(text io.Reader) bool {
	start, _ := bufio.NewReader(text).Peek(256) // a fault shows when it is read
	return jsonStart().Match(start)
}

// Records gives the objects of JSON Lines, or of one JSON list, one by one. As in a Stream, all have been checked.
type Records struct {
	tap     *tap
	decoder *json.Decoder
	isList  bool
}

func newRecords(text func() io.Reader) (*Records, error) {
	for checked := startRecords(text()); ; {
		if _, _, err := checked.Next(); errors.Is(err, io.EOF) {
			return startRecords(text()), nil
		} else if err != nil {
			return nil, err
		}
	}
}

func startRecords(text io.Reader) *Records {
	r := &Records{tap: newTap(text)}
	r.decoder = json.NewDecoder(r.tap)
	if r.decoder.More() {
		var first [1]byte
		_, _ = r.decoder.Buffered().Read(first[:]) // More has stopped at it
		r.isList = first[0] == '['
		if r.isList {
			_, _ = r.decoder.Token() // it is that bracket
			r.tap.take(r.decoder.InputOffset(), "")
		}
	}
	return r
}

// Next returns an object's JSON with the number of its first line. After the last it returns io.EOF.
func (r *Records) Next() (object string, line int, err error) {
	hasMore := r.decoder.More()
	r.tap.take(r.decoder.InputOffset(), "")
	if r.isList && !hasMore {
		return "", 0, r.endList()
	}
	var raw json.RawMessage
	switch err := r.decoder.Decode(&raw); {
	case errors.Is(err, io.EOF) && !r.isList:
		return "", 0, err
	case errors.Is(err, errLongRecord):
		return "", 0, fmt.Errorf("line %d %w", r.tap.line, err)
	case err != nil:
		return "", 0, fmt.Errorf("the record at line %d is not JSON: %s", r.tap.line, err.Error())
	}
	object, line, _ = r.tap.take(r.decoder.InputOffset(), ", \t\n")
	if object[0] != '{' {
		return "", 0, fmt.Errorf("line %d has %.40s, and a record is an object in { }", line, object)
	}
	return object, line, checkText(object, line)
}

// endList returns io.EOF if the list is closed, and nothing follows it.
func (r *Records) endList() error {
	if _, err := r.decoder.Token(); err != nil {
		return fmt.Errorf("the list is not closed after line %d", r.tap.line)
	} else if _, err := r.decoder.Token(); !errors.Is(err, io.EOF) {
		return fmt.Errorf("more text follows the list that ends at line %d", r.tap.line)
	}
	r.isList = false
	return io.EOF
}
