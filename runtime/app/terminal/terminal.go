// Package terminal draws what only a person reads: colours, a status line and tables.
package terminal

import (
	"bytes"
	"io"
	"os"
	"sync"
	"unicode"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"
)

// Is reports whether a file is a terminal that takes escape sequences.
func Is(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" && enableEscapes(file)
}

// Width returns the columns of a terminal, or a usual width for anything else.
func Width(file *os.File) int {
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
		return width
	}
	return 120
}

// Colours says whether text is coloured.
type Colours bool

// ColoursOf returns true for a terminal, unless NO_COLOR is set.
func ColoursOf(file *os.File) Colours { return Colours(os.Getenv("NO_COLOR") == "" && Is(file)) }

// Colour is the parameter of an escape sequence.
type Colour string

// The colours.
const (
	Bold   Colour = "1"
	Faint  Colour = "2"
	Red    Colour = "31"
	Green  Colour = "32"
	Yellow Colour = "33"
)

// Paint returns text in a colour, if colours are on.
func (c Colours) Paint(colour Colour, text string) string {
	if !c {
		return text
	}
	return "\x1b[" + string(colour) + "m" + text + "\x1b[0m"
}

// Fit cuts text to a number of columns.
func Fit(text string, width int) string { return runewidth.Truncate(text, width, "…") }

// ClearScreen is the sequence that empties a terminal.
const ClearScreen = "\x1b[H\x1b[2J"

// StatusLine is a terminal's last line, which is rewritten in place and steps aside for other output.
type StatusLine struct {
	mu       sync.Mutex
	terminal *os.File
	shown    bool
	// midLine is set while other output has not ended its line.
	midLine bool
}

// NewStatusLine returns the status line of a terminal.
func NewStatusLine(terminal *os.File) *StatusLine { return &StatusLine{terminal: terminal} }

const clearLine = "\r\x1b[K"

// Show replaces the line's text; "" removes it.
func (s *StatusLine) Show(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.midLine && (s.shown || text != "") {
		s.shown = text != ""
		_, _ = io.WriteString(s.terminal, clearLine+Fit(text, Width(s.terminal)-1)) // there is nobody to tell
	}
}

// Above returns a writer to the same terminal, whose text goes above the status line.
func (s *StatusLine) Above(out io.Writer) io.Writer { return above{s, out} }

type above struct {
	line *StatusLine
	out  io.Writer
}

func (a above) Write(text []byte) (int, error) {
	s := a.line
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.shown {
		s.shown = false
		_, _ = io.WriteString(s.terminal, clearLine) // there is nobody to tell
	}
	if len(text) > 0 {
		s.midLine = text[len(text)-1] != '\n'
	}
	return a.out.Write(text)
}

// Harmless returns a writer that shows control characters, other than line ends and tabs, as U+FFFD, so that a
// page's text cannot command the terminal.
func Harmless(out io.Writer) io.Writer { return harmless{out} }

type harmless struct{ out io.Writer }

func (h harmless) Write(text []byte) (int, error) {
	_, err := h.out.Write(bytes.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' && r != '\r' {
			return unicode.ReplacementChar
		}
		return r
	}, text))
	return len(text), err
}
