package sheet

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"scrape/runtime/web/dom"
)

// rowReader gives rows in order, and then io.EOF.
type rowReader interface{ next() (row, error) }

// rowSource starts on a file's rows, each time that it is called.
type rowSource func() rowReader

// heldRows is the rowReader of rows that are in memory.
type heldRows []row

func (h *heldRows) next() (r row, err error) {
	if len(*h) == 0 {
		return r, io.EOF
	}
	r, *h = (*h)[0], (*h)[1:]
	return r, nil
}

func sourceOf(rows []row) rowSource { return func() rowReader { return new(heldRows(rows)) } }

// head returns the rows that tell a file's shape, from a header that is given on. With an error it returns those before it.
func (source rowSource) head(header dom.Header) (rows []row, err error) {
	for reader := source(); len(rows) < rowsSampled+longestPreamble; {
		r, err := reader.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return rows, err
		} else if r.number >= int(header) {
			rows = append(rows, r)
		}
	}
	return rows, nil
}

// Stream gives a table's rows one by one. All of them have been checked when it is made, so a fault in the last is known
// before the first is used.
type Stream struct {
	Header []string

	reader rowReader
	check  func(row) error
	// The rows before the number from are no data, and the columns before first are empty.
	from, first int
	count       int
}

// newStream finds the header, unless it is given. unit is "line" or "row", and check is asked of each row from the header on.
func newStream(source rowSource, header dom.Header, unit string, check func(row) error) (*Stream, error) {
	head, err := source.head(header)
	switch {
	case err != nil:
		return nil, err
	case len(head) == 0 && header != dom.FindHeader && header != dom.NoHeader && !source.isEmpty():
		return nil, fmt.Errorf("there is no header in or after %s %d", unit, header)
	case len(head) == 0:
		return &Stream{reader: &heldRows{}}, nil
	case header == dom.FindHeader:
		if head, err = findHeader(head, unit); err != nil {
			return nil, err
		}
	}
	s := &Stream{reader: source(), check: check, from: head[0].number, first: len(head[0].cells)}
	width := 0
	for r, err := s.nextRow(); !errors.Is(err, io.EOF); r, err = s.nextRow() {
		if err != nil {
			return nil, err
		}
		s.first, width = min(s.first, slices.IndexFunc(r.cells, func(cell string) bool { return cell != "" })), max(width, r.reach())
		s.count++
	}
	var headings [][]string
	if header != dom.NoHeader {
		headings, s.from = [][]string{slices.Clone(head[0].cells[s.first:head[0].reach()])}, s.from+1
		for i, heading := range headings[0] {
			headings[0][i] = dom.Fold(heading)
		}
	}
	s.Header, s.reader = dom.NameColumns(headings, width-s.first), source()
	return s, nil
}

func (source rowSource) isEmpty() bool {
	_, err := source().next()
	return err != nil
}

func (s *Stream) nextRow() (r row, err error) {
	for r.number < max(1, s.from) && err == nil {
		r, err = s.reader.next()
	}
	if err == nil {
		err = s.check(r)
	}
	return r, err
}

// Next returns a cell for each heading, with the number of their line or row. After the last it returns io.EOF.
func (s *Stream) Next() (cells []string, number int, err error) {
	r, err := s.nextRow()
	if err != nil {
		return nil, 0, err
	}
	cells = make([]string, len(s.Header))
	copy(cells, r.cells[min(s.first, len(r.cells)):])
	return cells, r.number, nil
}

var errTooLarge = fmt.Errorf("the table has more than %d million cells", dom.MaxTableCells/1_000_000)

// table reads all the rows.
func (s *Stream) table() (dom.Table, error) {
	if s.count*len(s.Header) > dom.MaxTableCells {
		return dom.Table{}, errTooLarge
	}
	table := dom.Table{Header: s.Header}
	for {
		cells, _, err := s.Next()
		if errors.Is(err, io.EOF) {
			return table, nil
		} else if err != nil {
			return dom.Table{}, err
		}
		table.Rows = append(table.Rows, cells)
	}
}
