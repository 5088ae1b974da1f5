package fetch

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"hash"
	"hash/adler32"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/flate"
)

// deflated reads the gzip and zlib formats. Their own readers refuse a stream that lacks its trailer, which browsers take:
// the compressed data marks its own end. As much of a trailer as there is must be right.
type deflated struct {
	io.ReadCloser
	coded  *bufio.Reader
	isGzip bool
	sum    hash.Hash32
	size   uint32
	err    error
}

var (
	gzipMagic   = []byte{0x1f, 0x8b}
	errChecksum = errors.New("the compressed body has a wrong checksum")
)

func newDeflated(coded *bufio.Reader, isGzip bool) (io.ReadCloser, error) {
	d := &deflated{coded: coded, isGzip: isGzip}
	return d, d.begin()
}

// begin reads a member's header.
func (d *deflated) begin() (err error) {
	if d.isGzip {
		d.sum, err = crc32.NewIEEE(), skipGzipHeader(d.coded)
	} else {
		_, err = d.coded.Discard(2)
		d.sum = adler32.New()
	}
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	d.ReadCloser, d.size = flate.NewReader(d.coded), 0
	return err
}

func skipGzipHeader(in *bufio.Reader) error {
	const hasSum, hasExtra, hasName, hasComment = 2, 4, 8, 16
	var header [10]byte
	_, err := io.ReadFull(in, header[:])
	flags := header[3]
	if err == nil && flags&hasExtra != 0 {
		if _, err = io.ReadFull(in, header[:2]); err == nil {
			_, err = in.Discard(int(binary.LittleEndian.Uint16(header[:])))
		}
	}
	for _, text := range []byte{hasName, hasComment} {
		if err == nil && flags&text != 0 {
			_, err = in.ReadSlice(0)
		}
	}
	if err == nil && flags&hasSum != 0 {
		_, err = in.Discard(2)
	}
	return err
}

func (d *deflated) Read(into []byte) (n int, err error) {
	for n == 0 && d.err == nil && len(into) > 0 {
		n, d.err = d.ReadCloser.Read(into)
		_, _ = d.sum.Write(into[:n]) // it cannot fail
		d.size += uint32(n)
		if errors.Is(d.err, io.EOF) {
			d.err = d.end()
		}
	}
	return n, d.err
}

// end checks a member's trailer, and begins any further member. It ignores the junk that some servers append.
func (d *deflated) end() error {
	want := binary.BigEndian.AppendUint32(nil, d.sum.Sum32())
	if d.isGzip {
		want = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, d.sum.Sum32()), d.size)
	}
	following, err := d.coded.Peek(len(want) + len(gzipMagic))
	switch trailer := following[:min(len(following), len(want))]; {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case !bytes.HasPrefix(want, trailer):
		return errChecksum
	case !d.isGzip || !bytes.Equal(following[len(trailer):], gzipMagic):
		return io.EOF
	}
	_, _ = d.coded.Discard(len(want)) // it has been peeked at
	return d.begin()
}
