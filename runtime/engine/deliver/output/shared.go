package output

import (
	"bytes"
	"io"
	"sync"
)

// SharedLines lets several runs write to one stream without breaking into each other's lines.
type SharedLines struct {
	Out io.Writer
	mu  sync.Mutex
}

// Writer returns one run's writer.
func (s *SharedLines) Writer() io.Writer { return &lineWriter{shared: s} }

type lineWriter struct {
	shared  *SharedLines
	pending []byte
}

func (w *lineWriter) Write(data []byte) (int, error) {
	whole := bytes.LastIndexByte(data, '\n') + 1
	if whole == 0 {
		w.pending = append(w.pending, data...)
		return len(data), nil
	}
	w.shared.mu.Lock()
	defer w.shared.mu.Unlock()
	_, err := w.shared.Out.Write(append(w.pending, data[:whole]...))
	w.pending = append(w.pending[:0], data[whole:]...)
	return len(data), err
}
