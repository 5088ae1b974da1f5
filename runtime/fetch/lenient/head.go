package lenient

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// framing is how a body's end is known.
type framing int

const (
	byLength framing = iota
	byChunks
	byClosing
)

// head is a response's status line and headers, as a browser understands them.
type head struct {
	isOld  bool // HTTP/1.0 or earlier
	status int
	// fields are whole lines, apart from those about framing, whose values are in codings and lengths.
	fields           []byte
	codings, lengths []string
	isEncoded        bool // it has a Content-Encoding
	// isDoubtful says that the server may have meant the body to end elsewhere.
	isDoubtful bool
}

// mostJunk is how many bytes may come before "HTTP", apart from white space.
const mostJunk = 4

// parseStatusLine takes any spacing and letter case, and like Chromium reads a missing status as 200.
func parseStatusLine(line []byte) (h head, isHTTP bool) {
	start := 0
	for ; !bytes.EqualFold(line[start:min(len(line), start+len("http"))], []byte("http")); start++ {
		if start == min(mostJunk, len(line)) {
			return h, false
		}
	}
	version, rest := line[start+len("http"):], []byte(nil)
	if end := bytes.IndexAny(version, " \t"); end >= 0 {
		version, rest = version[:end], bytes.TrimLeft(version[end:], " \t")
	}
	h.isOld, h.status = string(version) < "/1.1", http.StatusOK
	if digits := rest[:len(rest)-len(bytes.TrimLeft(rest, "0123456789"))]; len(digits) > 0 {
		h.status, _ = strconv.Atoi(string(digits)) // one out of range is refused below
	}
	return h, h.status >= 100 && h.status <= 999
}

// addAll takes a line in which, as in browsers, a bare carriage return begins another header.
func (h *head) addAll(line []byte) {
	for field := range bytes.SplitSeq(line, []byte{'\r'}) {
		h.isDoubtful = h.isDoubtful || len(field) < len(line)
		h.add(field)
	}
}

// add takes a header line with its continuations, and passes over one that is none.
func (h *head) add(line []byte) {
	name, value, isField := bytes.Cut(line, []byte{':'})
	name = bytes.TrimRight(name, " \t")
	if !isField || !httpguts.ValidHeaderFieldName(string(name)) {
		return
	}
	values := func() []string {
		return strings.FieldsFunc(strings.ToLower(string(value)), func(r rune) bool { return r == ',' || r <= ' ' })
	}
	switch {
	case bytes.EqualFold(name, []byte("Content-Length")):
		h.lengths = append(h.lengths, values()...)
	case bytes.EqualFold(name, []byte("Transfer-Encoding")):
		h.codings = append(h.codings, values()...)
	case bytes.EqualFold(name, []byte("Trailer")): // trailers are dropped
	default:
		h.isEncoded = h.isEncoded || bytes.EqualFold(name, []byte("Content-Encoding"))
		h.fields = append(append(h.fields, name...), ':')
		for _, b := range value {
			if (b < ' ' && b != '\t') || b == 0x7f {
				b = ' '
			}
			h.fields = append(h.fields, b)
		}
		h.fields = append(h.fields, "\r\n"...)
	}
}

// frame decides where the body ends. Lengths that differ are an error, since any choice might cut a page unnoticed.
func (h *head) frame() (by framing, length int64, err error) {
	isChunked := slices.Contains(h.codings, "chunked")
	h.isDoubtful = h.isDoubtful || len(h.codings)+len(h.lengths) > 1 || (len(h.codings) == 1 && (!isChunked || h.isOld))
	for _, coding := range h.codings {
		if !h.isEncoded && slices.Contains([]string{"gzip", "x-gzip", "deflate", "br", "zstd"}, coding) {
			h.add([]byte("Content-Encoding: " + coding))
		}
	}
	if isChunked {
		h.isOld = false // or net/http would not read the chunks
		return byChunks, 0, nil
	}
	by = byClosing
	for _, text := range h.lengths {
		number, invalid := strconv.ParseUint(text, 10, 63)
		switch {
		case invalid != nil:
			h.isDoubtful = true
		case by == byLength && int64(number) != length:
			return by, 0, fmt.Errorf("the response has two lengths, %d and %d", length, number)
		default:
			by, length = byLength, int64(number)
		}
	}
	return by, length, nil
}

func (h *head) hasNoBody() bool {
	return h.status < http.StatusOK || h.status == http.StatusNoContent || h.status == http.StatusNotModified
}

// appendTo writes the head in the form that net/http demands.
func (h *head) appendTo(out []byte, by framing, length int64) []byte {
	version := "HTTP/1.1 "
	if h.isOld {
		version = "HTTP/1.0 "
	}
	out = append(strconv.AppendInt(append(out, version...), int64(h.status), 10), " \r\n"...)
	out = append(out, h.fields...)
	switch by {
	case byChunks:
		out = append(out, "Transfer-Encoding: chunked\r\n"...)
	case byLength:
		out = append(strconv.AppendInt(append(out, "Content-Length: "...), length, 10), "\r\n"...)
	}
	return append(out, "\r\n"...)
}
