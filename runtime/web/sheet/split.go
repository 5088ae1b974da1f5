package sheet

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
)

// longestRecord bounds what is held of a text file at a time.
const longestRecord = 64 << 20

var errLongRecord = fmt.Errorf("is longer than %d MB, or has a quote that is not closed", longestRecord>>20)

// plainLines gives every line the end "\n", and drops the mark with which DOS ends a file.
type plainLines struct{ in *bufio.Reader }

func (p plainLines) Read(out []byte) (n int, err error) {
	for ; n < len(out); n++ {
		if out[n], err = p.in.ReadByte(); err != nil {
			return n, err
		} else if out[n] != '\r' && out[n] != '\x1a' {
			continue
		}
		ahead, _ := p.in.Peek(2) // the next read meets its error
		switch {
		case out[n] == '\x1a' && len(bytes.Trim(ahead, "\x1a")) == 0:
			n--
		case out[n] == '\x1a':
		case string(ahead) == "\r\n", bytes.HasPrefix(ahead, []byte("\n")):
			n--
		default:
			out[n] = '\n'
		}
	}
	return n, nil
}

// tap keeps what a parser has read, so that the text of each of its records can be had.
type tap struct {
	in   io.Reader
	held bytes.Buffer
	// offset and line are where held begins.
	offset int64
	line   int
}

func newTap(text io.Reader) *tap { return &tap{in: plainLines{bufio.NewReader(text)}, line: 1} }

func (t *tap) Read(out []byte) (int, error) {
	if t.held.Len() > longestRecord {
		return 0, errLongRecord
	}
	n, err := t.in.Read(out)
	t.held.Write(out[:n])
	return n, err
}

// take returns the text up to an offset without the characters of lead, and the line on which that begins.
func (t *tap) take(end int64, lead string) (text string, line int, hadLead bool) {
	all := string(t.held.Next(int(end - t.offset)))
	text = strings.TrimLeft(all, lead)
	line = t.line + strings.Count(all[:len(all)-len(text)], "\n")
	t.offset, t.line = end, t.line+strings.Count(all, "\n")
	return text, line, len(text) < len(all)
}

// checkText refuses what is not UTF-8, since a guess could spoil a name in silence.
func checkText(text string, line int) error {
	switch {
	case strings.IndexByte(text, 0) >= 0:
		return fmt.Errorf(`line %d is not text; if the file is UTF-16, add { encoding = "utf-16" }`, line)
	case !utf8.ValidString(text):
		return fmt.Errorf(`line %d is not UTF-8; save the file as "CSV UTF-8", or name its encoding, as in { encoding = "windows-1252" }`, line)
	}
	return nil
}

// splitter reads a text's rows one by one.
type splitter struct {
	tap          *tap
	reader       *csv.Reader
	followsBlank bool
	// checksText is for a text that nobody has decoded.
	checksText bool
}

func newReader(text io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(text)
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t' && separator != ' '
	return reader
}

func newSplitter(text io.Reader, separator rune) *splitter {
	s := &splitter{tap: newTap(text)}
	s.reader = newReader(s.tap, separator)
	return s
}

// quoteError is for a record that begins in a line.
type quoteError struct{ line int }

func (e quoteError) Error() string {
	return fmt.Sprintf("line %d has a quote that is not closed, or one within a quoted cell that is not doubled", e.line)
}

// next implements rowReader.
func (s *splitter) next() (row, error) {
	for {
		record, err := s.reader.Read()
		_, isSyntax := errors.AsType[*csv.ParseError](err)
		if errors.Is(err, errLongRecord) {
			return row{}, fmt.Errorf("line %d %w", s.tap.line, errLongRecord)
		} else if err != nil && !isSyntax {
			return row{}, err
		}
		source, line, followsEmpty := s.tap.take(s.reader.InputOffset(), "\n") // the reader passes over empty lines
		if fault := checkText(source, line); fault != nil && s.checksText {
			return row{}, fault
		}
		r := row{number: line, cells: record, followsBlank: s.followsBlank || followsEmpty, isProse: strings.Contains(source, string(s.reader.Comma)+" ")}
		if err != nil {
			r.cells = withStrayQuotes(source, s.reader.Comma, err)
		}
		if r.cells == nil {
			return row{}, quoteError{line}
		}
		for i, cell := range r.cells {
			r.cells[i] = unwrapped(strings.TrimSpace(cell))
		}
		s.followsBlank = r.reach() == 0
		if _, isHint := hintIn(source); !s.followsBlank && (line > 1 || !isHint) {
			return r, nil
		}
	}
}

// hintIn reads the separator from a first line such as Excel's "sep=;".
func hintIn(line string) (separator rune, isHint bool) {
	line = strings.TrimPrefix(line, `"`)
	if len(line) < 4 || !strings.EqualFold(line[:4], "sep=") {
		return 0, false
	}
	separator, _ = utf8.DecodeRuneInString(line[4:])
	return separator, true
}

// unwrapped reads ="007", which is how programs keep a spreadsheet from dropping the zeros.
func unwrapped(cell string) string {
	if len(cell) >= 3 && strings.HasPrefix(cell, `="`) && strings.IndexByte(cell[2:], '"') == len(cell)-3 {
		return cell[2 : len(cell)-1]
	}
	return cell
}

// withStrayQuotes reads a record whose quotes are plainly text, as in `5" nail`, or returns nil. Files with tabs often know
// no quoting at all.
func withStrayQuotes(source string, separator rune, fault error) []string {
	source = strings.TrimSuffix(source, "\n")
	if separator == '\t' && !strings.Contains(source, "\n") {
		return strings.Split(source, "\t")
	} else if !errors.Is(fault, csv.ErrBareQuote) {
		return nil
	}
	reader := newReader(strings.NewReader(source+"\n"), separator)
	reader.LazyQuotes = true
	record, err := reader.Read()
	if err != nil || strings.HasSuffix(record[len(record)-1], "\n") {
		return nil
	}
	return record
}
