package runtime

import (
	"crypto/sha256"
	"math"

	"scrape/cache"
	"scrape/cache/codec"
	"scrape/runtime/engine/frontier/guide"
	"scrape/runtime/engine/frontier/trap"
	"scrape/runtime/fetch"
	"scrape/runtime/store"
)

// job is a frontier entry's payload. The one with no Request runs the script's start.
type job struct {
	Visit
	// isStart marks a start URL: robots.txt's refusal fails it, and its redirects extend the scope.
	isStart bool
	// attempts have been spent, and reprieves granted after they ran out.
	attempts, reprieves int
	// retried is set by --retry-failed, and hookRan if the script's failed hook has seen this page.
	retried, hookRan bool
	trail            trap.Trail
	// link is set where the order is learnt.
	link guide.Link
	// choices identifies those that it has inherited.
	choices cache.Key
	// sessions names the parameters of its URL that are known to be a session's.
	sessions   []string
	mayBeMedia bool
	// isMissing and isGone say that it has failed with a 404, and that this is final.
	isMissing, isGone bool
	// isSuspect says that its handler has raised again on cached responses, which are now to be fetched anew.
	isSuspect bool
}

// entry returns the job's frontier entry, in its host's lane for cached pages or for the network.
func (j *job) entry(cached bool, order CrawlOrder) store.Entry {
	entry := store.Entry{Lane: store.Lane{Cached: cached}, Priority: j.Priority, Rank: int32(j.Depth)}
	if order == Depth {
		entry.Rank = -entry.Rank
	}
	if j.Request == nil {
		return entry
	}
	entry.Lane.Host = j.URL.Host
	out := make(codec.Encoder, 0, 64+len(j.URL.String())+len(j.Data))
	j.Encode(&out)
	out.Text(j.Handler)
	out.Bytes(j.Data)
	out.Int(int64(math.Float64bits(j.Priority)))
	out.Bool(j.Followed)
	out.Int(int64(j.Depth))
	out.Bool(j.isStart)
	out.Int(int64(j.attempts))
	out.Int(int64(j.reprieves))
	out.Bool(j.retried)
	out.Bool(j.hookRan)
	out.Int(int64(j.trail.Growth))
	out.Int(int64(j.trail.Steps))
	if out.Bool(j.Sitemap != nil); j.Sitemap != nil {
		out.Text(j.Sitemap.Pattern)
		out.Time(j.Sitemap.Since)
		out.Int(int64(j.Sitemap.nesting))
	}
	out.Int(int64(j.link.ID))
	for _, clues := range [][]uint32{j.link.Clues, j.link.Referrer} {
		out.Int(int64(len(clues)))
		for _, clue := range clues {
			out.Int(int64(clue))
		}
	}
	j.encodeFormat2(&out)
	entry.Payload = out
	return entry
}

func decodeJob(payload []byte) *job {
	if len(payload) == 0 {
		return &job{}
	}
	in := codec.NewDecoder(payload)
	j := &job{
		Visit: Visit{
			Request: fetch.DecodeRequest(in), Handler: in.Text(), Data: in.Bytes(),
			Priority: math.Float64frombits(uint64(in.Int())), Followed: in.Bool(), Depth: int(in.Int()),
		},
		isStart: in.Bool(), attempts: int(in.Int()), reprieves: int(in.Int()), retried: in.Bool(), hookRan: in.Bool(),
		trail: trap.Trail{Growth: int(in.Int()), Steps: int(in.Int())},
	}
	if in.Bool() {
		j.Sitemap = &SitemapFilter{Pattern: in.Text(), Since: in.Time(), nesting: int(in.Int())}
	}
	if in.More() {
		j.link.ID = uint64(in.Int())
		for _, clues := range []*[]uint32{&j.link.Clues, &j.link.Referrer} {
			for range in.Count() {
				*clues = append(*clues, uint32(in.Int()))
			}
		}
	}
	if in.More() {
		j.decodeFormat2(in)
	}
	return j
}

func (j *job) encodeFormat2(out *codec.Encoder) {
	out.Text(j.Label)
	out.Texts(j.sessions)
	for _, flag := range []bool{j.mayBeMedia, j.isMissing, j.isGone, j.isSuspect, j.choices != cache.Key{}} {
		out.Bool(flag)
	}
	if j.choices != (cache.Key{}) {
		out.Bytes(j.choices[:])
		out.Bytes(j.After[:])
	}
	out.Int(int64(j.trail.Stale))
	out.Int(int64(len(j.trail.Texts)))
	for _, text := range j.trail.Texts {
		out.Int(int64(text))
	}
}

func (j *job) decodeFormat2(in *codec.Decoder) {
	j.Label, j.sessions = in.Text(), in.Texts()
	j.mayBeMedia, j.isMissing, j.isGone, j.isSuspect = in.Bool(), in.Bool(), in.Bool(), in.Bool()
	if in.Bool() {
		j.choices, j.After = decodeKey(in), decodeKey(in)
	}
	j.trail.Stale = int(in.Int())
	for range in.Count() {
		j.trail.Texts = append(j.trail.Texts, uint64(in.Int()))
	}
}

// id identifies the page that a visit is for.
func (v *Visit) id() store.Fingerprint { return v.idAt(v.Key()) }

// idAt is id for the request with another key.
func (v *Visit) idAt(key cache.Key) store.Fingerprint {
	if v.Label == "" {
		return fingerprint(key, v.purpose())
	}
	return fingerprint(key, v.purpose()+"\x00key "+v.Label)
}

// purpose tells apart the visits of one request: its handler, and whether it is read as a sitemap.
func (v *Visit) purpose() string {
	if v.Sitemap == nil {
		return v.Handler
	}
	return v.Handler + "\x00sitemap " + v.Sitemap.Pattern
}

// fingerprint identifies a request for one purpose: a handler, or a reason to skip it.
func fingerprint(key cache.Key, purpose string) store.Fingerprint {
	sum := sha256.Sum256(append(key[:], purpose...))
	return store.Fingerprint(sum[:len(store.Fingerprint{})])
}
