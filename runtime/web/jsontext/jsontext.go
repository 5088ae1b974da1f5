// Package jsontext reads and writes JSON a token at a time, keeping the order of keys and the digits of numbers.
// encoding/json checks the text; its own token reader allocates for every token.
package jsontext

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"unicode/utf8"
)

// Check returns an error that shows where text is not JSON.
func Check(text []byte) error {
	if json.Valid(text) {
		return nil
	}
	var raw json.RawMessage
	err := json.Unmarshal(text, &raw)
	var syntax *json.SyntaxError
	if !errors.As(err, &syntax) || len(bytes.TrimSpace(text)) == 0 {
		return errors.New("invalid JSON: the text is empty")
	}
	at := max(0, int(syntax.Offset)-1)
	return fmt.Errorf("invalid JSON: %w, at byte %d near %q", err, at+1, text[max(0, at-10):min(len(text), at+20)])
}

// Reader walks over text that is known to be valid JSON.
type Reader struct {
	text string
	at   int
}

// NewReader reads text, which must have passed Check or come from AppendString and the like.
func NewReader(text string) *Reader { return &Reader{text: text} }

// Peek returns the first byte of the next token, passing over commas and colons, or 0 at the end.
func (r *Reader) Peek() byte {
	for ; r.at < len(r.text); r.at++ {
		if b := r.text[r.at]; b > ' ' && b != ',' && b != ':' {
			return b
		}
	}
	return 0
}

// Enter steps into the object or array that comes next.
func (r *Reader) Enter() {
	r.Peek()
	r.at++
}

// More reports whether the object or array has another member, and leaves it if not.
func (r *Reader) More() bool {
	if b := r.Peek(); b != '}' && b != ']' && b != 0 {
		return true
	}
	r.at++
	return false
}

// Raw returns the next value as it is written.
func (r *Reader) Raw() string {
	first := r.Peek()
	start := r.at
	switch first {
	case '"':
		r.at = endOfString(r.text, start)
	case '{', '[':
		for r.Enter(); r.More(); {
			r.Raw()
		}
	default:
		r.at = endOfWord(r.text, start)
	}
	return r.text[start:r.at]
}

// endOfString returns the place after the string that begins at start.
func endOfString(text string, start int) int {
	for end := start + 1; ; end++ {
		end += strings.IndexByte(text[end:], '"')
		escapes := 0
		for text[end-1-escapes] == '\\' {
			escapes++
		}
		if escapes%2 == 0 {
			return end + 1
		}
	}
}

func endOfWord(text string, at int) int {
	for at < len(text) && text[at] > ' ' && text[at] != ',' && text[at] != ']' && text[at] != '}' {
		at++
	}
	return at
}

// Text returns the string that comes next.
func (r *Reader) Text() string { return Unquote(r.Raw()) }

// Unquote returns the value of a valid JSON string.
func Unquote(raw string) string {
	if strings.IndexByte(raw, '\\') < 0 {
		return raw[1 : len(raw)-1]
	}
	var text string                        // it is on the heap, and so made only here
	_ = json.Unmarshal([]byte(raw), &text) // it is valid
	return text
}

// AppendString appends text as a JSON string, with U+FFFD for invalid bytes. Markup is not escaped.
func AppendString(out []byte, text string) []byte {
	out = append(out, '"')
	start := 0
	for i := 0; i < len(text); {
		b, size := text[i], 1
		escape := ""
		switch {
		case b >= utf8.RuneSelf:
			var r rune
			r, size = utf8.DecodeRuneInString(text[i:])
			if r == utf8.RuneError && size == 1 {
				escape = string(utf8.RuneError)
			} else if r == '\u2028' || r == '\u2029' || r == '\u0085' { // line ends to some readers of JSON Lines
				escape = fmt.Sprintf(`\u%04x`, r)
			}
		case b == '"' || b == '\\':
			escape = `\` + string(rune(b))
		case b == '\n':
			escape = `\n`
		case b == '\r':
			escape = `\r`
		case b == '\t':
			escape = `\t`
		case b < ' ':
			escape = fmt.Sprintf(`\u%04x`, b)
		}
		if escape != "" {
			out, start = append(append(out, text[start:i]...), escape...), i+size
		}
		i += size
	}
	return append(append(out, text[start:]...), '"')
}

// Equal reports whether two texts are the same, or are JSON for one value, whatever its spelling and the order of its fields.
func Equal(a, b string) bool {
	var first, second any
	return a == b || (json.Unmarshal([]byte(a), &first) == nil && json.Unmarshal([]byte(b), &second) == nil && reflect.DeepEqual(first, second))
}
