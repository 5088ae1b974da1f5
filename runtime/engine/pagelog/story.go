package pagelog

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"scrape/runtime/engine/frontier/trap"
	"scrape/runtime/store"
	"scrape/runtime/web/weburl"
)

// Story is all that a run has recorded of one URL.
type Story struct {
	// URL is as it was recorded. It is another than the one asked about if only that other's redirects have led there, or
	// if the two differ only in tracking parameters.
	URL string
	// Events are in order of time, and have no Read. Of a long story, Omitted are left out of the middle.
	Events  []Event
	Omitted int
	// Readings has the last Read of each Reading, up to a limit.
	Readings []Event
	// Items are the first few that are among the run's, and Repeats counts those of the first few that are not.
	Items   [][]byte
	Repeats int
	// RedirectedFrom lists other URLs that have led to it.
	RedirectedFrom []string
	// Nearest is for a URL that the run has not met.
	Nearest []string
}

// The most of each that a Story holds.
const mostEvents, mostReadings, mostRedirected = 60, 1000, 5

// Tell reads a run's events for those about a URL.
func Tell(run store.View, url *weburl.URL) (*Story, error) {
	s, err := search(run, weburl.FromSerialized(masked(url.String())))
	if other := s.standIn(); err == nil && other != "" {
		own := s.Events
		s, err = search(run, weburl.FromSerialized(other))
		s.Events = append(s.Events, own...)
	}
	if err != nil {
		return nil, err
	} else if s.IsEmpty() {
		s.Nearest = s.nearest.urls()
	}
	slices.SortStableFunc(s.Events, func(a, b Event) int { return a.At.Compare(b.At) })
	return &s.Story, s.findItems(run)
}

// IsEmpty reports whether the run has not met the URL.
func (s *Story) IsEmpty() bool { return len(s.Events)+len(s.Readings) == 0 }

// standIn returns the URL whose story is this one's too, since this one was never asked for itself; or "".
func (s *searcher) standIn() string {
	switch {
	case len(s.Readings) > 0 || slices.ContainsFunc(s.Events, func(e Event) bool { return e.Kind == Attempted }):
		return ""
	case len(s.RedirectedFrom) > 0:
		return s.RedirectedFrom[0]
	case s.IsEmpty():
		return s.sameButTracking
	}
	return ""
}

// searcher gathers a Story.
type searcher struct {
	Story
	// wanted is the URL in its canonical form, and bare that without tracking parameters.
	wanted, bare    string
	isRedacted      bool
	sameButTracking string
	nearest         nearest
}

func canonical(url *weburl.URL) string {
	if url.HasRoute() {
		return url.Canonical() + url.Fragment
	}
	return url.Canonical()
}

func withoutTracking(url *weburl.URL) string {
	return cmp.Or(trap.WithoutTracking(url, nil), url).Canonical()
}

func search(run store.View, url *weburl.URL) (*searcher, error) {
	s := &searcher{wanted: canonical(url), bare: withoutTracking(url), isRedacted: strings.Contains(url.String(), "***"), nearest: nearest{to: plain(url.String())}}
	s.URL = url.String()
	var writer []byte
	isPlain := run.Info().Plain
	return s, run.EachRecord(store.EventsRecord, func(key, events []byte) error {
		if isPlain && !bytes.HasPrefix(writer, key[:writerLength]) { // a replay does all again but the attempts
			writer, s.Readings = slices.Clone(key), nil
			s.Events = slices.DeleteFunc(s.Events, func(e Event) bool { return e.Kind != Attempted })
		}
		return each(events, s.take)
	})
}

// isWanted also takes a URL as a log shows it, with its secrets hidden.
func (s *searcher) isWanted(url string) bool {
	if s.isRedacted {
		url = weburl.Redact(url)
	}
	return canonical(weburl.FromSerialized(url)) == s.wanted
}

func (s *searcher) take(e Event) {
	switch {
	case !s.isWanted(e.URL):
		s.takeOther(e)
	case e.Kind == Read:
		if i := slices.IndexFunc(s.Readings, func(other Event) bool { return other.Reading.ID == e.Reading.ID }); i >= 0 {
			s.Readings[i] = e
		} else if len(s.Readings) < mostReadings {
			s.Readings = append(s.Readings, e)
		}
	case len(s.Events) == mostEvents:
		s.Events, s.Omitted = append(slices.Delete(s.Events, mostEvents/2, mostEvents/2+1), e), s.Omitted+1
	default:
		s.Events = append(s.Events, e)
	}
}

func (s *searcher) takeOther(e Event) {
	if e.Kind == Attempted && slices.ContainsFunc(e.Attempt.Redirects, s.isWanted) && len(s.RedirectedFrom) < mostRedirected && !slices.Contains(s.RedirectedFrom, e.URL) {
		s.RedirectedFrom = append(s.RedirectedFrom, e.URL)
	}
	if len(s.Events) > 0 || e.Kind > Attempted {
		return
	}
	s.nearest.offer(e.URL)
	if s.sameButTracking == "" && withoutTracking(weburl.FromSerialized(e.URL)) == s.bare {
		s.sameButTracking = e.URL
	}
}

func (s *Story) findItems(run store.View) error {
	var hashes []int64
	for _, e := range s.Readings {
		hashes = append(hashes, e.Reading.hashes[:min(len(e.Reading.hashes), mostItems-len(hashes))]...)
	}
	if len(hashes) == 0 {
		return nil
	}
	err := run.Items(0, func(item []byte) error {
		if i := slices.Index(hashes, hashOf(item)); i >= 0 {
			s.Items, hashes = append(s.Items, slices.Clone(item)), slices.Delete(hashes, i, i+1)
		}
		return nil
	})
	s.Repeats = len(hashes)
	return err
}
