// Package charset turns bytes into UTF-8 text as browsers do. x/net/html/charset is not used: it reads only
// 1,024 bytes before it guesses windows-1252, keeps the byte order mark and ignores XML declarations.
package charset

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
)

// Charset is an encoding's name in the WHATWG Encoding standard.
type Charset string

// The charsets that detection falls back on.
const (
	UTF8        Charset = "utf-8"
	UTF16LE     Charset = "utf-16le"
	UTF16BE     Charset = "utf-16be"
	Windows1252 Charset = "windows-1252"
)

// aliases are spellings common in other tools that the standard lacks.
var aliases = map[string]string{
	"latin-1": "latin1", "utf_8": "utf-8", "cp932": "shift_jis", "cp936": "gbk", "cp949": "euc-kr", "cp950": "big5",
	"win-1251": "windows-1251", "euc_jp": "euc-jp", "euc_kr": "euc-kr", "utf16": "utf-16",
}

// Lookup returns the charset with the given label.
func Lookup(label string) (Charset, error) {
	normal := strings.ToLower(strings.TrimSpace(label))
	if alias, found := aliases[normal]; found {
		normal = alias
	}
	if enc, err := htmlindex.Get(normal); err == nil {
		// The standard maps a few dangerous charsets to one that blanks the text.
		if name, err := htmlindex.Name(enc); err == nil && name != "replacement" {
			return Charset(name), nil
		}
	}
	return "", fmt.Errorf("unknown encoding %q; try utf-8, windows-1252, shift_jis or the like", label)
}

func (c Charset) encoding() encoding.Encoding {
	enc, _ := htmlindex.Get(string(c))
	return enc
}

// Decoder turns its text into UTF-8.
func (c Charset) Decoder() *encoding.Decoder { return c.encoding().NewDecoder() }

// QueryEncoding returns the encoding for the queries of a page's links; nil means UTF-8.
func (c Charset) QueryEncoding() encoding.Encoding {
	if c == UTF8 || c == UTF16LE || c == UTF16BE {
		return nil
	}
	return c.encoding()
}

var byteOrderMarks = []struct {
	mark    string
	charset Charset
}{{"\xef\xbb\xbf", UTF8}, {"\xff\xfe", UTF16LE}, {"\xfe\xff", UTF16BE}}

// Decode returns body as UTF-8, without a byte order mark and with U+FFFD for invalid bytes.
func (c Charset) Decode(body []byte) string { return string(c.toUTF8(body)) }

// DecodeShared is Decode without the copy, for a body that will never be changed.
func (c Charset) DecodeShared(body []byte) string {
	text := c.toUTF8(body)
	return unsafe.String(unsafe.SliceData(text), len(text))
}

func (c Charset) toUTF8(body []byte) []byte {
	for _, bom := range byteOrderMarks {
		if bom.charset == c {
			body = bytes.TrimPrefix(body, []byte(bom.mark))
		}
	}
	if (c == UTF8 && utf8.Valid(body)) || (c == Windows1252 && isASCII(body)) {
		return body
	}
	if c == "gbk" { // the standard reads it as its superset
		c = "gb18030"
	}
	text, _ := c.encoding().NewDecoder().Bytes(body) // decoders replace what they cannot read
	return text
}

// Detect returns a body's charset: by its byte order mark, the Content-Type, its own declaration, or its bytes.
func Detect(body []byte, contentType string) Charset {
	if c, found := Unicode(body); found {
		return c
	}
	contentType = strings.ToLower(contentType)
	if c, found := fromContentType(contentType); found {
		return c
	}
	mediaType, _, _ := strings.Cut(contentType, ";")
	isData := strings.Contains(mediaType, "json") || strings.Contains(mediaType, "javascript")
	if !isData {
		if c, found := declared(body); found {
			return c
		}
	}
	if (isData || strings.Contains(mediaType, "xml")) && utf8.Valid(body) {
		return UTF8
	}
	return Guess(body)
}

// Unicode recognises text with a byte order mark, and UTF-16 without one that begins with ASCII.
func Unicode(body []byte) (Charset, bool) {
	for _, bom := range byteOrderMarks {
		if bytes.HasPrefix(body, []byte(bom.mark)) {
			return bom.charset, true
		}
	}
	printable := func(b byte) bool { return b >= '\t' && b < utf8.RuneSelf }
	switch {
	case len(body) < 4:
	case printable(body[0]) && body[1] == 0 && printable(body[2]) && body[3] == 0:
		return UTF16LE, true
	case body[0] == 0 && printable(body[1]) && body[2] == 0 && printable(body[3]):
		return UTF16BE, true
	}
	return "", false
}

func isASCII(body []byte) bool {
	for _, b := range body {
		if b >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// Reader returns a stream as UTF-8.
func (c Charset) Reader(in io.Reader) io.Reader { return c.Decoder().Reader(in) }

// Encode returns text as a browser sends it in a form: a character that the charset lacks becomes a reference.
func (c Charset) Encode(text string) string {
	if c == UTF8 {
		return text
	}
	encoded, _ := encoding.HTMLEscapeUnsupported(c.encoding().NewEncoder()).String(strings.ToValidUTF8(text, "\ufffd")) // nothing is left to refuse
	return encoded
}

// Declared returns the charset that an XML declaration names, or else UTF-8.
func Declared(head []byte) Charset {
	if c, found := fromXMLDeclaration(head); found && c != UTF16LE && c != UTF16BE {
		return c
	}
	return UTF8
}
