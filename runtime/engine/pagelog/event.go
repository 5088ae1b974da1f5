// Package pagelog records what becomes of each URL in a run, and tells that story afterwards. Writing must cost a crawl
// next to nothing, so events are only appended, in one record of the journal for each commit, and a question reads them all.
package pagelog

import (
	"time"

	"scrape/cache"
	"scrape/cache/codec"
	"scrape/runtime/web/secret"
)

// Kind is what has happened to a URL. The values are stored.
type Kind int

// The kinds.
const (
	// Linked and Dropped are for a link that is queued, and for one that is not.
	Linked Kind = iota + 1
	Dropped
	Attempted
	// Read has what the script has made of a page, as a Reading.
	Read
	// The rest end a page. Absorbed is a failure that the script's hook has dealt with.
	Handled
	Skipped
	Failed
	Absorbed
)

// Event is one thing that has happened to a URL.
type Event struct {
	Kind Kind
	At   time.Time
	URL  string
	// From is the page whose handler has asked for it, or "".
	From, Handler string
	// Reason is why it is skipped, or has failed.
	Reason string
	// Attempt is set for Attempted, and Reading for Read.
	Attempt *Attempt
	Reading *Reading
}

// Attempt is how one try at a request has ended.
type Attempt struct {
	Method string
	// IsInline says that the script has waited for it, rather than queued it.
	IsInline  bool
	Redirects []string
	// Status is 0 where there is no response. FetchedAt is set for one from the cache, which has it under Key.
	Status, Size int
	FetchedAt    time.Time
	Key          cache.Key
	// Detail is the line of robots.txt, or the start of a refused body; and Advice what to do about a block page.
	Detail, Advice string
}

// Append adds the event to others, as of now. Secrets are masked, since whoever reads it may not know them.
func (e Event) Append(events []byte) []byte {
	out := codec.Encoder(events)
	out.Int(int64(e.Kind))
	out.Time(time.Now())
	for _, text := range [...]string{e.URL, e.From, e.Handler, e.Reason} {
		out.Text(masked(text))
	}
	switch a := e.Attempt; e.Kind {
	case Read:
		e.Reading.encode(&out)
	case Attempted:
		out.Text(a.Method)
		out.Bool(a.IsInline)
		out.Int(int64(len(a.Redirects)))
		for _, url := range a.Redirects {
			out.Text(masked(url))
		}
		out.Int(int64(a.Status))
		out.Int(int64(a.Size))
		out.Time(a.FetchedAt)
		out.Bytes(a.Key[:])
		out.Text(masked(a.Detail))
		out.Text(a.Advice)
	}
	return out
}

func masked(text string) string {
	if text == "" {
		return ""
	}
	return secret.MaskValues(text)
}

// each visits the events that Append has written.
func each(events []byte, visit func(Event)) error {
	in := codec.NewDecoder(events)
	for in.More() && in.Err() == nil {
		e := Event{Kind: Kind(in.Int()), At: in.Time(), URL: in.Text(), From: in.Text(), Handler: in.Text(), Reason: in.Text()}
		switch e.Kind {
		case Read:
			e.Reading = decodeReading(in)
		case Attempted:
			e.Attempt = &Attempt{
				Method: in.Text(), IsInline: in.Bool(), Redirects: in.Texts(), Status: int(in.Int()), Size: int(in.Int()), FetchedAt: in.Time(),
				Key: cache.DecodeKey(in), Detail: in.Text(), Advice: in.Text(),
			}
		}
		visit(e)
	}
	return in.Err()
}

// Undo returns a task's events as they are once it has raised: its links are dropped, and it has no items.
func Undo(events []byte) (undone []byte) {
	_ = each(events, func(e Event) { // they have not been stored
		switch e.Kind {
		case Linked:
			e.Kind, e.Reason = Dropped, "the function that asked for it has raised an error, which undoes its visits"
		case Read:
			e.Reading.Items, e.Reading.hashes = 0, nil
		}
		undone = e.Append(undone)
	})
	return undone
}

// WithoutReadings returns the events of a handler that has run again only for its links.
func WithoutReadings(events []byte) (rest []byte) {
	_ = each(events, func(e Event) { // they have not been stored
		if e.Kind != Read {
			rest = e.Append(rest)
		}
	})
	return rest
}
