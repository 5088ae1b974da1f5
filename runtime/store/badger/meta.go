package badger

import (
	"bytes"

	"scrape/cache/codec"
	"scrape/cache/kv"
)

func siteMetaOf(kind string) []byte { return append(append([]byte{siteMetaPrefix}, kind...), 0) }

func (s *checkpoints) EachMeta(kind string, visit func(name string, value []byte)) error {
	return scanNamed(s.db, siteMetaOf(kind), visit)
}

func (s *checkpoints) Meta(kind, name string) (value []byte, err error) {
	_, err = s.db.View(append(siteMetaOf(kind), boundedName(name)...), func(record []byte) error {
		in := codec.NewDecoder(record)
		in.Borrow()
		value = in.Bytes()
		return nil
	})
	return value, err
}

func (s *checkpoints) PutMeta(kind, name string, value []byte) error {
	var batch kv.Batch
	setNamed(&batch, siteMetaOf(kind), name, value)
	return s.db.Write(&batch)
}

func (s *checkpoints) DropMeta(kind, name string) error {
	var batch kv.Batch
	batch.Delete(append(siteMetaOf(kind), boundedName(name)...))
	return s.db.Write(&batch)
}

// setNamed stores the name in the value too, since a long one is shortened in the key.
func setNamed(batch *kv.Batch, prefix []byte, name string, value []byte) {
	var record codec.Encoder
	record.Text(name)
	record.Bytes(value)
	batch.Set(append(bytes.Clone(prefix), boundedName(name)...), record)
}

func scanNamed(db *kv.DB, prefix []byte, visit func(name string, value []byte)) error {
	return db.Scan(prefix, nil, func(_, record []byte) error {
		in := codec.NewDecoder(record)
		visit(in.Text(), in.Bytes())
		return nil
	})
}
