package polite

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"os"
	"sync"
	"time"

	"scrape/runtime/fetch/retry"

	"github.com/gofrs/flock"
)

// Timetable is a file through which the processes of one machine keep a common delay and a common pause at each host. It
// is safe for concurrent use. It has a fixed size, in which the hosts that were asked longest ago make way; and if it
// fails, each process still keeps its own delay.
type Timetable struct {
	mu   sync.Mutex
	file *os.File
	lock *flock.Flock
}

// OpenTimetable opens or creates one. Close must follow.
func OpenTimetable(path string) (*Timetable, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	return &Timetable{file: file, lock: flock.New(path + ".lock")}, nil // on Windows a lock bars the holder's other handles too
}

// Close closes the file, if there is one.
func (t *Timetable) Close() {
	if t != nil {
		_ = t.file.Close() // nothing is buffered
	}
}

// slot is a host's part of the file. Its times are in Unix microseconds.
type slot struct {
	host int64
	// written tells whether the clock has been set back since.
	written int64
	// sent is when the last request went out, and booked when the last one that is waiting will.
	sent, booked          int64
	pausedUntil, pausedBy int64
}

// A host's slot is in the bucket that its hash names.
const slotSize, slotsPerBucket, buckets = 6 * 8, 8, 2048

func (s *slot) fields() []*int64 {
	return []*int64{&s.host, &s.written, &s.sent, &s.booked, &s.pausedUntil, &s.pausedBy}
}

// find returns a host's slot, which may be a new one, and its offset.
func (t *Timetable) find(host string) (own slot, offset int64) {
	hash := sha256.Sum256([]byte(host))
	own.host = int64(binary.BigEndian.Uint64(hash[:]))
	start := int64(binary.BigEndian.Uint16(hash[8:])%buckets) * slotsPerBucket * slotSize
	var bucket [slotsPerBucket * slotSize]byte
	_, _ = t.file.ReadAt(bucket[:], start) // what is not there is empty
	oldest := int64(1<<63 - 1)
	for at := 0; at < len(bucket); at += slotSize {
		var s slot
		for i, field := range s.fields() {
			*field = int64(binary.BigEndian.Uint64(bucket[at+8*i:]))
		}
		if bytes.Equal(bucket[at:at+8], hash[:8]) {
			return s, start + int64(at)
		} else if last := max(s.written, s.pausedUntil); last < oldest {
			oldest, offset = last, start+int64(at)
		}
	}
	return own, offset
}

// update applies a change to a host's slot, and returns the result.
func (t *Timetable) update(host string, change func(s *slot, now int64)) slot {
	t.mu.Lock()
	defer t.mu.Unlock()
	patience, cancel := context.WithTimeout(context.Background(), time.Second) // its holder may have been suspended
	defer cancel()
	if isLocked, _ := t.lock.TryLockContext(patience, 200*time.Microsecond); isLocked {
		defer func() { _ = t.lock.Unlock() }() // it ends with the process in any case
	}
	s, offset := t.find(host)
	now := time.Now().UnixMicro()
	if ahead := s.written - now; ahead > 0 {
		s.sent, s.booked, s.pausedUntil = s.sent-ahead, s.booked-ahead, s.pausedUntil-ahead
	}
	s.written = now
	change(&s, now)
	var record []byte
	for _, field := range s.fields() {
		record = binary.BigEndian.AppendUint64(record, uint64(*field))
	}
	_, _ = t.file.WriteAt(record, offset)
	return s
}

func (s *slot) pause() Timing {
	return Timing{PausedUntil: time.UnixMicro(s.pausedUntil), PausedBy: int(s.pausedBy)}
}

// pauseOf returns the pause that any process has noted.
func (t *Timetable) pauseOf(host string) Timing {
	s, _ := t.find(host)
	if s.written > time.Now().UnixMicro() {
		s = t.update(host, func(*slot, int64) {})
	}
	return s.pause()
}

// await returns once a request that is to keep a gap may start, or with the pause that holds it up. Requests start in the
// order in which they began to wait. A free one leaves no mark once it has started.
func (t *Timetable) await(ctx context.Context, host string, gap time.Duration, isFree bool) (Timing, error) {
	for hasBooked := false; ; hasBooked = true {
		var wait int64
		s := t.update(host, func(s *slot, now int64) {
			due := max(now, s.sent+gap.Microseconds()) // an earlier request may have gone out late
			if !hasBooked {
				due = max(due, s.booked+gap.Microseconds())
			}
			wait, s.booked = due-now, max(s.booked, due)
			if wait == 0 && !isFree {
				s.sent = now
			} else if wait == 0 && s.booked == now {
				s.booked = s.sent
			}
		})
		if wait == 0 || s.pausedUntil > s.written {
			return s.pause(), nil
		} else if err := retry.Sleep(ctx, time.Duration(wait)*time.Microsecond); err != nil {
			return Timing{}, err
		}
	}
}
