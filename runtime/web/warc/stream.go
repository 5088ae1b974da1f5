package warc

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"slices"

	"github.com/klauspost/compress/gzip"
)

// counted is a buffered reader that knows its position.
type counted struct {
	*bufio.Reader
	from io.ReadSeeker
	// taken is how far from has been read.
	taken int64
}

// bufferSize also bounds a record's header.
const bufferSize = 256 << 10

func newCounted(from io.ReadSeeker) *counted {
	c := &counted{from: from}
	c.Reader = bufio.NewReaderSize(readerFunc(func(into []byte) (int, error) {
		n, err := from.Read(into)
		c.taken += int64(n)
		return n, err
	}), bufferSize)
	return c
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(into []byte) (int, error) { return f(into) }

func (c *counted) position() int64 { return c.taken - int64(c.Buffered()) }

// rewind goes back, unless the source is a pipe.
func (c *counted) rewind(position int64) error {
	if _, err := c.from.Seek(position, io.SeekStart); err != nil {
		return err
	}
	_, _ = c.Discard(c.Buffered()) // they are there
	_, _ = c.Read(nil)             // this clears an end that it has met
	c.taken = position
	return nil
}

// skipTo goes on to the next place that begins with a mark, or to the end.
func (c *counted) skipTo(mark []byte) {
	for {
		ahead, err := c.Peek(max(c.Buffered(), len(mark)))
		if at := bytes.Index(ahead, mark); at >= 0 {
			_, _ = c.Discard(at)
			return
		} else if err != nil {
			_, _ = c.Discard(len(ahead))
			return
		}
		_, _ = c.Discard(len(ahead) - len(mark) + 1)
	}
}

var gzipMark = []byte{0x1f, 0x8b, 8}

// inflated is the contents of a file of gzip members, however records are spread over them. It goes on after a member
// that is damaged, and notes where.
type inflated struct {
	file   *counted
	member gzip.Reader
	isOpen bool
	// given counts the bytes of contents so far.
	given int64
	// starts are those of the members, from the one that a reader may still go back to.
	starts []memberStart
	// damaged lists the stretches of contents that damaged members have given, in order. Some are empty.
	damaged []stretch
	// rewinds counts down those that are left.
	rewinds int
}

type memberStart struct{ inFile, inContents int64 }

type stretch struct{ from, to int64 }

func (s *inflated) Read(into []byte) (n int, err error) {
	for n == 0 {
		if !s.isOpen {
			if _, err := s.file.Peek(1); err != nil {
				return 0, err
			}
			s.starts = append(s.starts, memberStart{s.file.position(), s.given})
			err = s.member.Reset(s.file.Reader)
			s.member.Multistream(false)
		}
		if err == nil {
			n, err = s.member.Read(into)
		}
		s.given, s.isOpen = s.given+int64(n), err == nil
		if _, isOfDisk := errors.AsType[*fs.PathError](err); isOfDisk {
			return n, err
		} else if err != nil && !errors.Is(err, io.EOF) {
			s.passDamage()
		}
		err = nil
	}
	return n, nil
}

// passDamage looks for the next member from the damaged one's start, since a cut one runs on into those that follow.
func (s *inflated) passDamage() {
	start := s.starts[len(s.starts)-1]
	if last := len(s.damaged) - 1; last < 0 || s.damaged[last].to < s.given { // else it is met again, or is a false mark
		s.damaged = append(s.damaged, stretch{start.inContents, s.given})
	}
	if s.rewinds > 0 {
		s.rewinds--
		_ = s.file.rewind(start.inFile + 1) // a pipe goes on from here
	}
	s.file.skipTo(gzipMark)
}

// forget says that no reader will go back before a position.
func (s *inflated) forget(position int64) {
	for len(s.starts) > 1 && s.starts[1].inContents <= position {
		s.starts = s.starts[1:]
	}
}

// Seek only goes back, to a position counted from the start.
func (s *inflated) Seek(position int64, _ int) (int64, error) {
	s.forget(position)
	start := s.starts[0]
	if err := s.file.rewind(start.inFile); err != nil {
		return 0, err
	}
	s.starts, s.given, s.isOpen = nil, start.inContents, false
	_, err := io.CopyN(io.Discard, s, position-s.given)
	return position, err
}

// endsIn reports whether a damaged member's contents end within a stretch, which then cannot be trusted.
func (s *inflated) endsIn(from, to int64) bool {
	return slices.ContainsFunc(s.damaged, func(d stretch) bool { return from < d.to && d.to <= to && (d.from < d.to || d.to < to) })
}
