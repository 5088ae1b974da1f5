package fetch

import (
	"bufio"
	"bytes"
	"compress/flate"
	"context"
	"errors"
	"io"
	"net/http"
	"runtime"
	"slices"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

const acceptEncoding = "gzip, deflate, br, zstd"

// errTooLarge comes with the part of a body that fits the limit.
var errTooLarge = errors.New("body too large")

// maxCodings bounds the decoders, and so the memory, that one response can ask for.
const maxCodings = 4

var errTooManyCodings = errors.New("too many content codings")

// readBody returns a response's body with its content codings undone, reading no more than limit bytes of it.
func readBody(ctx context.Context, response *http.Response, limit int64) ([]byte, error) {
	reader, closeDecoders, err := decoded(response)
	if err != nil {
		return nil, err
	}
	defer closeDecoders()
	body, err := readUpTo(ctx, reader, response.ContentLength, limit)
	if err == nil && reader != response.Body {
		// A decoder stops at its own end; only the transport knows whether the message was whole.
		if _, err = io.CopyN(io.Discard, response.Body, limit); errors.Is(err, io.EOF) {
			err = nil
		}
	}
	return body, err
}

// decoded returns a response's body as a stream with its content codings undone.
func decoded(response *http.Response) (reader io.Reader, closeDecoders func(), err error) {
	var decoders []io.Closer
	reader, closeDecoders = response.Body, func() {
		for _, decoder := range decoders {
			_ = decoder.Close() // it only frees memory
		}
	}
	codings := strings.FieldsFunc(strings.ToLower(strings.Join(response.Header["Content-Encoding"], ",")),
		func(r rune) bool { return r == ',' || r == ' ' })
	if len(codings) > maxCodings {
		return nil, nil, errTooManyCodings
	}
	for _, coding := range slices.Backward(codings) {
		decoder, err := newDecoder(coding, bufio.NewReader(reader))
		if err != nil {
			closeDecoders()
			return nil, nil, err
		}
		reader, decoders = decoder, append(decoders, decoder)
	}
	return reader, closeDecoders, nil
}

// largeBodies holds a token for each body that has grown past largeBody and is still being read, so that many
// endless ones at once cannot exhaust the process's memory.
var largeBodies = make(chan struct{}, 2)

const largeBody = 4 << 20

// readUpTo trusts the expected size only so far: a header costs a server nothing.
func readUpTo(ctx context.Context, reader io.Reader, expected, limit int64) ([]byte, error) {
	body := make([]byte, 0, min(max(expected, 2048), 1<<20, limit)+1)
	for isLarge := false; ; {
		n, err := reader.Read(body[len(body):cap(body)])
		body = body[:len(body)+n]
		switch {
		case int64(len(body)) > limit:
			return body[:limit], errTooLarge
		case err == io.EOF:
			return body, nil
		case err != nil:
			return nil, err
		case len(body) == cap(body):
			size := 4 * int64(len(body))
			if len(body) < largeBody {
				size = min(size, largeBody, limit)
			} else if size > limit/2 {
				size = limit
			}
			if !isLarge && len(body) >= largeBody {
				select {
				case largeBodies <- struct{}{}:
					isLarge = true
					runtime.GC() // the last holder's body is garbage by now, and would otherwise double the heap
					defer func() { <-largeBodies }()
				case <-ctx.Done():
					return nil, ctx.Err()
				}
			}
			body = append(make([]byte, 0, size+1), body...)
		}
	}
}

// newDecoder undoes one coding. Like browsers it passes over codings that it does not know, such as "utf-8".
func newDecoder(coding string, coded *bufio.Reader) (io.ReadCloser, error) {
	head, err := coded.Peek(2)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	isGzip := bytes.Equal(head, gzipMagic)
	switch {
	case len(head) == 0:
	case isGzip && (coding == "gzip" || coding == "x-gzip" || coding == "deflate"):
		return newDeflated(coded, true)
	case coding == "deflate" && len(head) == 2 && head[0]&0x0f == 8 && (int(head[0])<<8|int(head[1]))%31 == 0:
		return newDeflated(coded, false)
	case coding == "deflate":
		return flate.NewReader(coded), nil
	case coding == "br":
		return io.NopCloser(brotli.NewReader(coded)), nil
	case coding == "zstd":
		decoder, err := zstd.NewReader(coded, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(32<<20))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	}
	return io.NopCloser(coded), nil
}
