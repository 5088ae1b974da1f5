// Package warc reads and writes web archives (ISO 28500) a record at a time.
//
// nlnwa/gowarc v3.1.0 is not used for that. Its reader blanks the URI of every record that wget writes, ends without an
// error after the first record of a file that is gzipped as a whole, and gives no block if its checks are off. The tests
// have it check what we write.
package warc

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"net/textproto"
	"strings"
	"time"
)

// Record is one of an archive.
type Record struct {
	// Number counts from 1.
	Number int
	Header textproto.MIMEHeader
	Block  []byte
	// IsTooLarge says that the Block is only the start of one beyond the reader's limit.
	IsTooLarge bool
}

// Field returns one of the header by its name after "WARC-", without the angle brackets around an id or, by wget, a URI.
func (r *Record) Field(name string) string {
	return strings.TrimSuffix(strings.TrimPrefix(r.Header.Get("WARC-"+name), "<"), ">")
}

// Type returns one such as "response" or "request".
func (r *Record) Type() string { return strings.ToLower(r.Field("Type")) }

// Time returns a field's, or the zero time.
func (r *Record) Time(name string) time.Time {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", time.DateOnly} {
		if at, err := time.Parse(layout, r.Field(name)); err == nil {
			return at
		}
	}
	return time.Time{}
}

// Contradicts reports whether data differs from a digest such as "sha1:…". One by an unknown algorithm, or "", tells nothing.
func Contradicts(written string, data []byte) bool {
	algorithm, written, _ := strings.Cut(written, ":")
	hash := map[string]func() hash.Hash{"md5": md5.New, "sha1": sha1.New, "sha256": sha256.New, "sha512": sha512.New}[strings.ToLower(strings.ReplaceAll(algorithm, "-", ""))]
	if hash == nil {
		return false
	}
	digest := hash()
	digest.Write(data)
	sum := digest.Sum(nil)
	for _, encode := range []func([]byte) string{base32.StdEncoding.EncodeToString, hex.EncodeToString, base64.StdEncoding.EncodeToString, base64.URLEncoding.EncodeToString} {
		if strings.EqualFold(strings.TrimRight(encode(sum), "="), strings.TrimRight(written, "=")) {
			return false
		}
	}
	return true
}
