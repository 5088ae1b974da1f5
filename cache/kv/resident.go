package kv

// Badger maps its value logs into memory, and each page that is read or written then counts as the process's until the
// store is closed. So the mapping is emptied now and then. Its pages stay in the system's file cache.

// releaseEvery is how many bytes of the value logs are used between two releases.
const releaseEvery = 4 << 20

// noteRead must be called while Badger holds the record's file in place.
func (db *DB) noteRead(record []byte) {
	if size := int64(len(record)); size >= db.opts.InlineBelow && db.touched.Add(size) >= releaseEvery {
		db.touched.Store(0)
		releaseValueLog(record)
	}
}

// noteWritten reads a record back when a release is due, which is the only way to learn where its file is mapped.
func (db *DB) noteWritten(changes []change) {
	for _, c := range changes {
		if size := int64(len(c.record)); size >= db.opts.InlineBelow && db.touched.Add(size) >= releaseEvery {
			_, _ = db.Has(c.key) // a fault shows when the record is wanted
		}
	}
}
