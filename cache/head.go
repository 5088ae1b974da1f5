package cache

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"

	"scrape/cache/codec"
	"scrape/cache/kv"
)

// A page that is revalidated, or fetched again unchanged, gets a new time and new headers. Those go into a record of
// their own, a head, so that the body is not stored again. A head begins with the baseOf the response that it belongs to.

// smallBody is the packed size below which a head saves too little.
const smallBody = 1 << 10

func baseOf(record []byte) []byte {
	return binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(record[:min(len(record), smallBody)]))
}

// addResponse adds an entry, whose stored form is record, to a batch.
func (c *Cache) addResponse(batch *kv.Batch, key Key, entry *Entry, record []byte) {
	var base []byte
	if !c.stored.Lacks(0, key) {
		_, packed := decodeHead(codec.NewDecoder(record))
		c.swapping.RLock()
		defer c.swapping.RUnlock()
		isReplaced, _ := c.db.View(key.under(responsePrefix), func(old []byte) error { // a damaged one is replaced whole
			if _, oldPacked := decodeHead(codec.NewDecoder(old)); len(packed) >= smallBody && bytes.Equal(packed, oldPacked) {
				base = baseOf(old)
			}
			return nil
		})
		if isReplaced && base == nil {
			batch.Delete(key.under(headPrefix))
		}
	}
	if base == nil {
		batch.Set(key.under(responsePrefix), record)
		return
	}
	bare, head := *entry, codec.Encoder(base)
	bare.Body = nil
	bare.Encode(&head)
	batch.Set(key.under(headPrefix), head)
}

// headOf returns the entry that has a response's present stamp and headers, in its stored form. That is the response's
// own record unless a head has followed it.
func (c *Cache) headOf(key, record []byte) []byte {
	if len(record) < smallBody {
		return record
	}
	stored, _, _ := c.db.Get(append([]byte{headPrefix}, key...)) // without it, the page is only older
	if len(stored) > 0 {
		if head, belongs := bytes.CutPrefix(stored, baseOf(record)); belongs {
			return head
		}
	}
	return record
}
