package output

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"slices"
	"sync"
)

// Spool holds stored items, so that their source need not wait for a slow reader. They go into a temporary file as far
// as the disk takes them, and the rest stay in memory. The zero value is empty, and must be closed.
type Spool struct {
	file *os.File
	// written bytes are in the file, and tail follows them.
	written, count int64
	tail           []byte
	isDiskFull     bool
	// The first shaped bytes of tail, and all before it, are in shapes once shaping is done.
	shapes  Shapes
	shaped  int
	shaping sync.WaitGroup
}

// Add appends an item.
func (s *Spool) Add(item []byte) {
	const largestTail = 1 << 20
	s.count++
	s.tail = append(binary.AppendUvarint(s.tail, uint64(len(item))), item...)
	if len(s.tail)-s.shaped > largestTail {
		s.shapeTail()
		s.isDiskFull = s.isDiskFull || s.writeTail() != nil
	}
}

// shapeTail has the latest items' fields learnt while the next ones come, which spares a pass over them all.
func (s *Spool) shapeTail() {
	s.shaping.Wait()
	latest := s.tail[s.shaped:]
	s.shaped = len(s.tail)
	s.shaping.Go(func() {
		for len(latest) > 0 {
			size, at := binary.Uvarint(latest)
			s.shapes.Add(latest[at:][:size], true)
			latest = latest[at:][size:]
		}
	})
}

// Shapes returns those of all the items.
func (s *Spool) Shapes() *Shapes {
	s.shapeTail()
	s.shaping.Wait()
	return &s.shapes
}

func (s *Spool) writeTail() (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "scrape-items-"); err != nil {
			return err
		}
		_ = os.Remove(s.file.Name()) // where the system allows it, so that a kill leaves nothing
	}
	if _, err := s.file.Write(s.tail); err != nil {
		return err
	}
	s.written, s.tail, s.shaped = s.written+int64(len(s.tail)), make([]byte, 0, cap(s.tail)), 0
	return nil
}

// Count returns how many items have been added.
func (s *Spool) Count() int64 { return s.count }

// Each is the spool's Items.
func (s *Spool) Each(visit func(item []byte) error) error {
	in := bufio.NewReaderSize(io.MultiReader(io.NewSectionReader(s.file, 0, s.written), bytes.NewReader(s.tail)), 64<<10)
	var item []byte
	for range s.count {
		size, err := binary.ReadUvarint(in)
		if err != nil {
			return err
		}
		item = slices.Grow(item[:0], int(size))[:size]
		if _, err := io.ReadFull(in, item); err != nil {
			return err
		}
		if err := visit(item); err != nil {
			return err
		}
	}
	return nil
}

// Close removes the file.
func (s *Spool) Close() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}
