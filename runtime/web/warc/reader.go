package warc

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/textproto"
	"regexp"
	"slices"
	"strconv"
	"sync"
)

// Fault is a record that is lost. The reader goes on after it.
type Fault struct {
	// Number is the record's, and URL is "" where that is not known.
	Number     int
	URL, Cause string
}

func (f *Fault) Error() string {
	if f.URL == "" {
		return fmt.Sprintf("record %d %s", f.Number, f.Cause)
	}
	return fmt.Sprintf("record %d, of %s, %s", f.Number, f.URL, f.Cause)
}

// Reader reads an archive that is plain or gzipped.
type Reader struct {
	in *counted
	// packed is nil for a plain one.
	packed  *inflated
	limit   int64
	count   int
	rewinds int
	// gaps counts the damaged members that have been looked at for one that is lost whole.
	gaps int
}

// mostRewinds bounds how often a reader goes back to look for the records that a cut one has run into.
const mostRewinds = 100

var recordMark = []byte("WARC/1.")

// runsOn finds the first line of another record, into which a cut one has run.
var runsOn = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`WARC/1\.\d\r?\n`) })

// NewReader takes the size of the largest block that is wanted. The error says what else the file is.
func NewReader(file io.ReadSeeker, limit int64) (*Reader, error) {
	r := &Reader{in: newCounted(file), limit: limit, rewinds: mostRewinds}
	if start, _ := r.in.Peek(len(gzipMark)); bytes.Equal(start, gzipMark) {
		r.packed = &inflated{file: r.in, rewinds: mostRewinds}
		r.in = newCounted(r.packed)
	}
	start, err := r.in.Peek(bufferSize)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case bytes.HasPrefix(start, []byte("PK\x03\x04")):
		return nil, errors.New("it is a zip or WACZ file; unpack it, and give the WARC files within")
	case bytes.HasPrefix(start, []byte("filedesc://")):
		return nil, errors.New("it is in the older format ARC; convert it to WARC")
	case bytes.HasPrefix(start, []byte("\x5d\x2a\x4d\x18")), bytes.HasPrefix(start, []byte("\x28\xb5\x2f\xfd")):
		return nil, errors.New("it is compressed with zstd; unpack it first")
	case !bytes.Contains(start, recordMark) && !bytes.HasPrefix(start, []byte("WARC/")):
		return nil, errors.New("it is not a WARC file")
	}
	return r, nil
}

// Next returns a record, a *Fault, io.EOF, or an error after which nothing more can be read.
func (r *Reader) Next() (*Record, error) {
	err := r.skipBlankLines()
	start := r.in.position()
	if r.packed != nil {
		r.packed.forget(start)
		for ; r.gaps < len(r.packed.damaged) && r.packed.damaged[r.gaps].to <= start; r.gaps++ {
			if lost := r.packed.damaged[r.gaps]; lost.from == lost.to {
				r.gaps, r.count = r.gaps+1, r.count+1
				return nil, &Fault{Number: r.count, Cause: "is damaged: it cannot be unpacked"}
			}
		}
	}
	if err != nil {
		return nil, err
	}
	r.count++
	record := &Record{Number: r.count}
	cause, err := r.read(record)
	switch {
	case err != nil:
		return nil, err
	case cause != "":
		r.recover(start)
	case r.packed != nil && r.packed.endsIn(start, r.in.position()), !record.IsTooLarge && Contradicts(record.Field("Block-Digest"), record.Block):
		cause = "is damaged: it fails its checksum"
	case record.Field("Truncated") != "":
		cause = "was cut short by its crawler (" + record.Field("Truncated") + ")"
	case record.Field("Segment-Number") != "":
		cause = "is one of several segments, which are not joined"
	default:
		return record, nil
	}
	return nil, &Fault{r.count, record.Field("Target-URI"), cause}
}

func (r *Reader) skipBlankLines() error {
	for {
		next, err := r.in.ReadByte()
		if err != nil {
			return err
		} else if next != '\r' && next != '\n' {
			return r.in.UnreadByte()
		}
	}
}

// read fills a record, or returns why it is not where its header says.
func (r *Reader) read(record *Record) (cause string, err error) {
	length, cause := r.readHeader(record)
	if cause != "" {
		return cause, nil
	}
	record.IsTooLarge = length > r.limit
	kept := length
	if record.IsTooLarge {
		kept = min(r.limit, bufferSize)
	}
	record.Block = make([]byte, kept)
	if _, err = io.ReadFull(r.in, record.Block); err == nil {
		_, err = io.CopyN(io.Discard, r.in, length-kept)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return "is cut short", nil
	} else if err != nil {
		return "", err
	}
	end := r.in.position()
	_ = r.skipBlankLines() // the next record meets the same error
	if next, _ := r.in.Peek(len("WARC/")); bytes.HasPrefix([]byte("WARC/"), next) {
		return "", nil
	}
	// No record follows. That is this one's fault unless it ends as it should, has run into no other, and is well packed.
	_, _ = r.in.Peek(bufferSize) // its member's end tells
	isBadlyPacked := r.packed != nil && slices.ContainsFunc(r.packed.damaged, func(d stretch) bool { return d.from < end && end <= d.to })
	if r.in.position() < end+int64(len("\r\n\r\n")) || isBadlyPacked || runsOn().Match(record.Block) {
		return "is cut short, or has a wrong length", nil
	}
	return "", nil
}

// readHeader takes nothing unless all of it is sound.
func (r *Reader) readHeader(record *Record) (length int64, cause string) {
	var head []byte
	for size := 1 << 10; head == nil; size *= 4 {
		ahead, err := r.in.Peek(size)
		if !bytes.HasPrefix(ahead, []byte("WARC/")) {
			return 0, "does not begin as a record does"
		}
		taken := 0
		for line := range bytes.Lines(ahead) {
			taken += len(line)
			if string(line) == "\r\n" || string(line) == "\n" {
				head = ahead[:taken]
				break
			}
		}
		if head == nil && err != nil {
			return 0, "is cut short in its header"
		}
	}
	_, fields, _ := bytes.Cut(head, []byte("\n"))
	var err error
	record.Header, err = textproto.NewReader(bufio.NewReaderSize(bytes.NewReader(fields), len(fields))).ReadMIMEHeader()
	length, lengthErr := strconv.ParseInt(record.Header.Get("Content-Length"), 10, 64)
	if err != nil || lengthErr != nil || length < 0 || record.Type() == "" || runsOn().Match(head[1:]) {
		return 0, "has a damaged header"
	}
	_, _ = r.in.Discard(len(head)) // they are there
	return length, ""
}

// recover goes to the first record after the start of a faulty one.
func (r *Reader) recover(start int64) {
	if r.in.position() == start {
		_, _ = r.in.Discard(1)
	} else if r.rewinds > 0 {
		r.rewinds--
		_ = r.in.rewind(start + 1) // a pipe goes on from here
	}
	for {
		r.in.skipTo(recordMark)
		line, _ := r.in.Peek(len("WARC/1.0\r\nW"))
		if len(line) < len("WARC/1.0\r\nW") {
			_, _ = r.in.Discard(len(line))
			return
		} else if end := line[len("WARC/1.0")]; end == '\r' || end == '\n' {
			return
		}
		_, _ = r.in.Discard(1)
	}
}
