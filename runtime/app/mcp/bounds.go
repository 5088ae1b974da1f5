package mcp

import (
	"bytes"
	"fmt"
	"sync"
	"unicode/utf8"
)

// The bounds of a reply, in bytes: of the part of a long text or list that it gives, of all its text, and of its log.
const longestPart, longestReply, longestLog = 20_000, 24_000, 4_000

// startOf returns at most so many bytes of a text, and no part of a character.
func startOf(text string, most int) string {
	for most < len(text) && most > 0 && !utf8.RuneStart(text[most]) {
		most--
	}
	return text[:min(most, len(text))]
}

// cut is startOf, and says what it has left out.
func cut(text string, most int) string {
	start := startOf(text, most)
	if len(start) < len(text) {
		return fmt.Sprintf("%s… (%d more bytes)", start, len(text)-len(start))
	}
	return text
}

// tail keeps the last lines of what is written to it. It is safe for concurrent use.
type tail struct {
	mu    sync.Mutex
	text  []byte
	isCut bool
}

func (t *tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, data...)
	if extra := len(t.text) - longestLog; extra > 0 {
		t.text, t.isCut = t.text[extra+bytes.IndexByte(t.text[extra:len(t.text)-1], '\n')+1:], true
	}
	return len(data), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.isCut {
		return "…\n" + string(t.text)
	}
	return string(t.text)
}
