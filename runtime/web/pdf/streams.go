package pdf

import (
	"bytes"
	"compress/flate"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/adler32"
	"io"
	"regexp"
	"sync"
)

// maxInflated bounds the drawings of a file's pages, once unpacked.
const maxInflated = 2 << 30

var (
	deflated = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`/Filter\s*\[?\s*/FlateDecode`) })
	// holdsNoText matches the dictionaries of pictures, fonts and attachments.
	holdsNoText = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`/Subtype\s*/Image|/Length1|/EmbeddedFile`) })
)

// checkStreams refuses a file with a damaged drawing, of which PDFium would silently give the text before the damage. It
// cannot look into an encrypted file.
func checkStreams(ctx context.Context, file []byte) error {
	if bytes.Contains(file, []byte("/Encrypt")) {
		return nil
	}
	room := int64(maxInflated)
	for object := range bytes.SplitSeq(file, []byte("endobj")) {
		dictionary, data, _ := bytes.Cut(object, []byte("stream"))
		end := bytes.LastIndex(data, []byte("endstream"))
		if end < 0 || !deflated().Match(dictionary) || holdsNoText().Match(dictionary) {
			continue
		}
		size, isWhole := inflate(bytes.TrimLeft(data[:end], " \r\n"), room)
		room -= size
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case room == 0:
			return fmt.Errorf("%w: it has more than %d GB once unpacked", ErrTooLarge, maxInflated>>30)
		case !isWhole:
			return fmt.Errorf("%w: a compressed part of it is damaged", ErrBroken)
		}
	}
	return nil
}

// inflate checks zlib data, which may be followed by a line's end. Some programs leave off the last block or the checksum.
func inflate(data []byte, most int64) (size int64, isWhole bool) {
	const head, flushed = 2, "\x00\x00\xff\xff"
	if len(data) <= head {
		return 0, true
	}
	packed, sum := bytes.NewReader(data[head:]), adler32.New()
	size, err := io.Copy(sum, io.LimitReader(flate.NewReader(packed), most))
	if err != nil {
		return size, errors.Is(err, io.ErrUnexpectedEOF) && bytes.HasSuffix(bytes.TrimRight(data, "\r\n"), []byte(flushed))
	}
	rest := data[len(data)-packed.Len():]
	return size, len(rest) < adler32.Size || binary.BigEndian.Uint32(rest) == sum.Sum32()
}
