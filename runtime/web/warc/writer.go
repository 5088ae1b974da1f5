package warc

import (
	"crypto/rand"
	"crypto/sha1"
	"encoding/base32"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/klauspost/compress/gzip"
)

// Writer writes WARC 1.1.
type Writer struct {
	out io.Writer
	// packer is nil for a plain archive.
	packer *gzip.Writer
}

// NewWriter returns one that, with isPacked, gzips each record by itself, as indexes need.
func NewWriter(out io.Writer, isPacked bool) *Writer {
	w := &Writer{out: out}
	if isPacked {
		w.packer = gzip.NewWriter(out)
	}
	return w
}

// Entry is a record to write. Its block is Head and then Payload.
type Entry struct {
	// URL is "" for a record about the archive itself.
	Type, URL, ContentType string
	Date                   time.Time
	Head, Payload          []byte
}

func digestOf(parts ...[]byte) string {
	digest := sha1.New()
	for _, part := range parts {
		digest.Write(part)
	}
	return "sha1:" + base32.StdEncoding.EncodeToString(digest.Sum(nil))
}

func newID() string {
	var id [16]byte
	_, _ = rand.Read(id[:]) // it never fails
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
	return fmt.Sprintf("<urn:uuid:%x-%x-%x-%x-%x>", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
}

// Write adds a record.
func (w *Writer) Write(e Entry) error {
	header := fmt.Appendf(nil, "WARC/1.1\r\nWARC-Type: %s\r\nWARC-Record-ID: %s\r\nWARC-Date: %s\r\n", e.Type, newID(), e.Date.UTC().Format(time.RFC3339Nano))
	if e.URL != "" {
		header = fmt.Appendf(header, "WARC-Target-URI: %s\r\n", e.URL)
	}
	if e.Head != nil {
		header = fmt.Appendf(header, "WARC-Payload-Digest: %s\r\n", digestOf(e.Payload))
	}
	header = fmt.Appendf(header, "WARC-Block-Digest: %s\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n", digestOf(e.Head, e.Payload), e.ContentType, len(e.Head)+len(e.Payload))
	out := w.out
	if w.packer != nil {
		w.packer.Reset(out)
		out = w.packer
	}
	_, err := (&net.Buffers{header, e.Head, e.Payload, []byte("\r\n\r\n")}).WriteTo(out)
	if w.packer != nil && err == nil {
		return w.packer.Close()
	}
	return err
}
