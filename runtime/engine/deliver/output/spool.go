package output

import (
	"bufio"
	"encoding/binary"
	"io"
	"os"
)

// Spool holds stored items in a temporary file, so that their source need not wait for a slow reader.
type Spool struct {
	file  *os.File
	out   *bufio.Writer
	count int64
}

// NewSpool returns an empty spool, which must be closed.
func NewSpool() (*Spool, error) {
	file, err := os.CreateTemp("", "scrape-items-")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name()) // where the system allows it, so that a kill leaves nothing
	return &Spool{file: file, out: bufio.NewWriter(file)}, nil
}

// Add appends an item.
func (s *Spool) Add(item []byte) error {
	s.count++
	_, _ = s.out.Write(binary.AppendUvarint(nil, uint64(len(item)))) // the next write reports it
	_, err := s.out.Write(item)
	return err
}

// Count returns how many items have been added.
func (s *Spool) Count() int64 { return s.count }

func (s *Spool) each(visit func(item []byte) error) error {
	in := bufio.NewReader(io.NewSectionReader(s.file, 0, 1<<62))
	for range s.count {
		size, err := binary.ReadUvarint(in)
		if err != nil {
			return err
		}
		item := make([]byte, size)
		if _, err := io.ReadFull(in, item); err != nil {
			return err
		}
		if err := visit(item); err != nil {
			return err
		}
	}
	return nil
}

// Deliver writes the items to a target, and returns the file that holds them, or "". replace is as for Publish.
func (s *Spool) Deliver(target Target, replace bool) (string, error) {
	if err := s.out.Flush(); err != nil {
		return "", err
	}
	destination, err := Open(target)
	if err != nil {
		return "", err
	}
	defer destination.Close()
	if destination.Streams() {
		err = s.each(destination.Append)
	} else {
		err = destination.WriteAll(s.each)
	}
	if err != nil {
		return "", err
	}
	return destination.Publish(replace)
}

// Close removes the file.
func (s *Spool) Close() {
	_ = s.file.Close()
	_ = os.Remove(s.file.Name())
}
