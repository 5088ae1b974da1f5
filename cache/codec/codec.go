// Package codec is the binary encoding of stored records. It stands apart from kv so that few packages import Badger.
package codec

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"maps"
	"slices"
	"time"
)

// Encoder builds a record from varints and length-prefixed strings. Unlike JSON it keeps any bytes as they are.
type Encoder []byte

// Int appends a number.
func (e *Encoder) Int(n int64) { *e = binary.AppendVarint(*e, n) }

// Bool appends a flag.
func (e *Encoder) Bool(b bool) {
	if b {
		e.Int(1)
	} else {
		e.Int(0)
	}
}

// Time appends an instant, or the zero time.
func (e *Encoder) Time(t time.Time) {
	if t.IsZero() {
		e.Int(0)
	} else {
		e.Int(t.UnixMicro())
	}
}

// Text appends a string.
func (e *Encoder) Text(s string) {
	e.Int(int64(len(s)))
	*e = append(*e, s...)
}

// Bytes appends a byte string.
func (e *Encoder) Bytes(b []byte) {
	e.Int(int64(len(b)))
	*e = append(*e, b...)
}

// Texts appends a list of strings.
func (e *Encoder) Texts(list []string) {
	e.Int(int64(len(list)))
	for _, s := range list {
		e.Text(s)
	}
}

// Header appends a multimap in sorted order, so that equal maps give equal bytes.
func (e *Encoder) Header(header map[string][]string) {
	e.Int(int64(len(header)))
	if len(header) == 0 {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(header)) {
		e.Text(name)
		e.Texts(header[name])
	}
}

// Decoder reads what an Encoder wrote. After a fault it returns zero values, and Err reports it.
type Decoder struct {
	rest []byte
	err  error
}

var errMalformed = errors.New("malformed record")

// NewDecoder reads from record.
func NewDecoder(record []byte) *Decoder { return &Decoder{rest: record} }

// Err reports whether any read ran past the record's end.
func (d *Decoder) Err() error { return d.err }

// More reports whether anything is left to read.
func (d *Decoder) More() bool { return len(d.rest) > 0 }

// Int reads a number.
func (d *Decoder) Int() int64 {
	n, size := binary.Varint(d.rest)
	if size <= 0 {
		d.rest, d.err = nil, errMalformed
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

// Count reads the length of a list whose members take at least a byte each.
func (d *Decoder) Count() int {
	n := d.Int()
	if n < 0 || n > int64(len(d.rest)) {
		d.rest, d.err = nil, errMalformed
		return 0
	}
	return int(n)
}

// Bool reads a flag.
func (d *Decoder) Bool() bool { return d.Int() != 0 }

// Time reads an instant.
func (d *Decoder) Time() time.Time {
	if micros := d.Int(); micros != 0 {
		return time.UnixMicro(micros)
	}
	return time.Time{}
}

// Borrow reads a byte string that shares the record's memory.
func (d *Decoder) Borrow() []byte {
	n := d.Count()
	if n == 0 {
		return nil
	}
	b := d.rest[:n:n]
	d.rest = d.rest[n:]
	return b
}

// Bytes reads a copy of a byte string; an empty one is nil.
func (d *Decoder) Bytes() []byte { return bytes.Clone(d.Borrow()) }

// Text reads a string.
func (d *Decoder) Text() string { return string(d.Borrow()) }

// Texts reads a list of strings.
func (d *Decoder) Texts() []string {
	var list []string
	for range d.Count() {
		list = append(list, d.Text())
	}
	return list
}

// Header reads a multimap; an empty one is nil.
func (d *Decoder) Header() map[string][]string {
	n := d.Count()
	if n == 0 {
		return nil
	}
	header := make(map[string][]string, n)
	for range n {
		name := d.Text()
		header[name] = d.Texts()
	}
	return header
}

// Hash identifies some contents, such as a script's file, in 32 hexadecimal digits.
func Hash(contents []byte) string {
	sum := sha256.Sum256(contents)
	return hex.EncodeToString(sum[:16])
}
