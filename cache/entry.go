package cache

import (
	"bytes"
	"errors"
	"net/http"
	"strings"
	"sync"
	"time"

	"scrape/cache/codec"

	"github.com/klauspost/compress/s2"
)

// Entry is a request's outcome: the redirects that it took and the last response.
type Entry struct {
	Stamp
	Method string
	// URL is the address that was asked for.
	URL string
	// Redirects are the addresses that followed it; the response is that of the last.
	Redirects []string
	// Halted says that the last redirect was refused, so there is no response.
	Halted bool
	// Public says that the response came from a public network address.
	Public bool
	// Withheld says that it was asked for without the site's headers.
	Withheld bool
	Status   int
	Header   http.Header
	// Body has no content coding, and its original charset.
	Body []byte
	// Extra is whatever else the caller keeps with the response.
	Extra   []byte
	Cookies Cookies
}

// Cookies is the part that cookies had in a request and its redirects. Those of CDNs and analytics do not count.
type Cookies struct {
	// WereSent says that a request carried any.
	WereSent bool
	// Set names those that the responses set, and Echoed holds, as name=value, those whose value was in the request.
	Set, Echoed []string
	// OnRedirect says that a redirect to another page set one, which that page did not set again.
	OnRedirect bool
	// InLinks are the values that the page also puts into URLs.
	InLinks []string
}

// Any reports whether the server may have known who asked, or will know next time.
func (c Cookies) Any() bool { return c.WereSent || len(c.Set) > 0 }

// Stamp says when, and by which run, an entry was fetched.
type Stamp struct {
	FetchedAt time.Time
	Run       int64
	// Since is when these contents were first seen, and Lasted how long those before them did, if that is known.
	Since  time.Time
	Lasted time.Duration
}

// FinalURL is the address after redirects.
func (e *Entry) FinalURL() string {
	if n := len(e.Redirects); n > 0 {
		return e.Redirects[n-1]
	}
	return e.URL
}

// IsPrivate reports whether the server has said that the response is not for a shared cache.
func (e *Entry) IsPrivate() bool {
	for directive := range strings.SplitSeq(strings.ToLower(strings.Join(e.Header["Cache-Control"], ",")), ",") {
		if name, _, _ := strings.Cut(strings.TrimSpace(directive), "="); name == "private" || name == "no-store" {
			return true
		}
	}
	return false
}

// codecS2 marks a body compressed with S2, which unpacks several times faster than it can be parsed.
const codecS2 = 1

// Encode appends the entry in its stored form, which begins with the stamp.
func (e *Entry) Encode(out *codec.Encoder) {
	out.Time(e.FetchedAt)
	out.Int(e.Run)
	out.Time(e.Since)
	out.Int(int64(e.Lasted))
	out.Text(e.Method)
	out.Text(e.URL)
	out.Texts(e.Redirects)
	out.Bool(e.Halted)
	out.Bool(e.Public)
	out.Int(int64(e.Status))
	out.Header(e.Header)
	out.Bytes(e.Extra)
	out.Int(codecS2)
	room := buffers.Get().(*[]byte)
	*room = s2.Encode((*room)[:cap(*room)], e.Body) //nolint:staticcheck // S2 is the stored format, and ships with the zstd that is needed anyway
	out.Bytes(*room)
	reuse(room)
	if e.Cookies.Any() || e.Withheld {
		out.Bool(e.Withheld)
		out.Bool(e.Cookies.OnRedirect)
		out.Bool(e.Cookies.WereSent)
		out.Texts(e.Cookies.Set)
		out.Texts(e.Cookies.Echoed)
		out.Texts(e.Cookies.InLinks)
	}
}

// buffers holds room for packing a body, and for its record.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

func reuse(buffer *[]byte) {
	const largest = 4 << 20
	if cap(*buffer) <= largest {
		buffers.Put(buffer)
	}
}

// DecodeStamp reads the start of what Encode wrote.
func DecodeStamp(in *codec.Decoder) Stamp {
	return Stamp{FetchedAt: in.Time(), Run: in.Int(), Since: in.Time(), Lasted: time.Duration(in.Int())}
}

// decodeHead reads all but the body, which it returns as it is packed, or as nil if its codec is unknown.
func decodeHead(in *codec.Decoder) (entry *Entry, packed []byte) {
	entry = &Entry{
		Stamp: DecodeStamp(in), Method: in.Text(), URL: in.Text(), Redirects: in.Texts(),
		Halted: in.Bool(), Public: in.Bool(), Status: int(in.Int()), Header: in.Header(), Extra: in.Bytes(),
	}
	if in.Int() != codecS2 {
		return entry, nil
	}
	return entry, in.Borrow()
}

// DecodeEntry reads what Encode wrote, which must be the last thing in its record.
func DecodeEntry(in *codec.Decoder) (*Entry, error) {
	entry, packed := decodeHead(in)
	return finishEntry(in, entry, packed)
}

// decodeParts takes the body from one stored entry, and the rest from another.
func decodeParts(head, withBody []byte) (*Entry, error) {
	in := codec.NewDecoder(head)
	entry, packed := decodeHead(in)
	if !bytes.Equal(head, withBody) {
		_, packed = decodeHead(codec.NewDecoder(withBody))
	}
	return finishEntry(in, entry, packed)
}

// finishEntry reads what follows the body, and unpacks that.
func finishEntry(in *codec.Decoder, entry *Entry, packed []byte) (*Entry, error) {
	if in.More() {
		entry.Withheld = in.Bool()
		entry.Cookies = Cookies{OnRedirect: in.Bool(), WereSent: in.Bool(), Set: in.Texts(), Echoed: in.Texts(), InLinks: in.Texts()}
	}
	if size, err := s2.DecodedLen(packed); in.Err() != nil || err != nil || size > MaxBody {
		return nil, errors.New("malformed response record")
	}
	var err error
	entry.Body, err = s2.Decode(nil, packed)
	return entry, err
}

// DecodeKey reads a Key that was written with Bytes.
func DecodeKey(in *codec.Decoder) (key Key) {
	copy(key[:], in.Borrow())
	return key
}
