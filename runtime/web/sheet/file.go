package sheet

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"scrape/runtime/web/charset"
	"scrape/runtime/web/dom"
)

// File is one on the disk that is read a row at a time. It has either a Stream or Records, and must be closed.
type File struct {
	Stream  *Stream
	Records *Records
	file    *os.File
}

// OpenFile tells a workbook, JSON and delimited text apart by their content. A text with no byte order mark is in the
// encoding given, or with "" in UTF-8.
func OpenFile(path string, opts Options, encoding charset.Charset) (*File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is a folder or a pipe, and no file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f := &File{file: file}
	if err := f.start(opts, encoding); err != nil {
		f.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

func (f *File) start(opts Options, encoding charset.Charset) (err error) {
	content := func() io.Reader { return io.NewSectionReader(f.file, 0, math.MaxInt64) }
	text := func() io.Reader {
		var decoder transform.Transformer = transform.Nop
		if cmp.Or(encoding, charset.UTF8) != charset.UTF8 {
			decoder = encoding.Decoder()
		}
		return transform.NewReader(content(), unicode.BOMOverride(decoder))
	}
	magic, _ := io.ReadAll(io.LimitReader(content(), 4)) // a fault shows when the rest is read
	isJSON := slices.Contains([]string{".jsonl", ".ndjson", ".jl", ".json"}, strings.ToLower(filepath.Ext(f.file.Name())))
	switch {
	case IsContainer(magic):
		f.Stream, err = streamWorkbook(content(), opts)
	case opts.Sheet != "":
		err = errors.New("it is no workbook, and so has no sheets")
	case isJSON || startsAsJSON(text()):
		f.Records, err = newRecords(text)
	case startsWith(text(), "```"):
		err = errors.New("it begins with ```, as text copied from a chat does; delete that line, and the closing one")
	case startsWith(text(), "<!doctype", "<html", "<table", "<?xml", "<meta"): // many programs export such under the name .xls
		err = errors.New("it is a web page or XML, whatever its name says; open it in a spreadsheet, and save it as xlsx or CSV")
	default:
		f.Stream, err = streamCSV(text, opts, true)
	}
	if err == nil && f.Stream != nil && f.Stream.count == 0 && opts.Header != dom.NoHeader { // as after a copy that has failed
		err = errors.New("it is empty, and has not even a header")
	}
	return err
}

// startsWith passes over white space and letter case.
func startsWith(text io.Reader, prefixes ...string) bool {
	start, _ := io.ReadAll(io.LimitReader(text, 256)) // a fault shows when it is read
	lower := strings.ToLower(strings.TrimSpace(string(start)))
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(lower, prefix) })
}

func streamWorkbook(content io.Reader, opts Options) (*Stream, error) {
	packed, err := io.ReadAll(io.LimitReader(content, maxUnpacked+1))
	if err != nil {
		return nil, err
	} else if len(packed) > maxUnpacked {
		return nil, fmt.Errorf("the xlsx file is too large: it has more than %d MB", maxUnpacked>>20)
	}
	book, err := Open(packed)
	if err != nil {
		return nil, err
	}
	return book.Stream(opts)
}

// Close releases the file.
func (f *File) Close() { _ = f.file.Close() } // it was only read
