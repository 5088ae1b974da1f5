package inspect

import (
	"crypto/sha256"
	"errors"

	"scrape/cache"
	"scrape/cache/codec"
	"scrape/runtime/store"
)

// The cache keeps no error pages, and may hold an earlier run's answer for a page that has failed now. So a run itself
// records what such a request got.

// longestRecorded bounds the body of a recorded response.
const longestRecorded = 256 << 10

func responseKey(url string) []byte {
	hash := sha256.Sum256([]byte(url))
	return append([]byte{store.ResponseRecord}, hash[:16]...)
}

// ResponseRecord returns the record of what the page with a Failure's URL got. entry is nil for no answer at all.
func ResponseRecord(url string, entry *cache.Entry) store.Record {
	var record codec.Encoder
	record.Bool(entry != nil)
	if entry != nil {
		cut := *entry
		cut.Body, cut.Extra = entry.Body[:min(len(entry.Body), longestRecorded)], nil
		cut.Encode(&record)
	}
	return store.Record{Key: responseKey(url), Value: record}
}

// CachedResponseRecord says that the cache has what the page got.
func CachedResponseRecord(url string) store.Record { return store.Record{Key: responseKey(url)} }

// showResponse answers for a page of the chosen run.
func (s *Service) showResponse(q Question, send func(Answer) error) error {
	run, err := s.choose(q)
	if errors.Is(err, ErrNeverRun) {
		return s.show(q.Patterns, send)
	} else if err != nil {
		return err
	}
	record, err := run.Journal(responseKey(q.Patterns[0]))
	if err != nil {
		return err
	}
	var causes []string
	if len(record) > 0 {
		err = run.Failures(func(failure store.Failure) {
			if failure.URL == q.Patterns[0] {
				causes = append(causes, failure.Cause)
			}
		})
	}
	if err != nil {
		return err
	} else if len(causes) == 0 { // a retry may have mended it
		return s.show(q.Patterns, send)
	}
	in := codec.NewDecoder(record)
	if !in.Bool() {
		return send(Answer{NoResponse: causes[len(causes)-1]})
	}
	entry, err := cache.DecodeEntry(in)
	if err != nil {
		return err
	}
	return send(Answer{Entry: entry})
}
