package runtime

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"

	"scrape/cache/codec"
	"scrape/runtime/fetch"
)

// entrance is the ordinary page with which a cookie first came, as a session does with a home page. It is no part of
// any key, but later pages may need its cookie. So if a run has asked for it, and the cookie is missing, as when the
// page came from the cache or a choice has been undone, it is fetched again before the next request to the network.
type entrance struct {
	// Request is in its stored form.
	Request []byte `json:"request"`
	// Run is the latest that has asked for it.
	Run int64 `json:"run"`
}

// mostEntrances bounds the cookies of a domain for which one is kept.
const mostEntrances = 8

// noteEntrance takes a request that is no choice, and that other requests follow.
func (e *engine) noteEntrance(domain string, s *step) error {
	needsNoCookies := e.Offline || e.settings.Sharing == fetch.DespiteCookies // the script says that its pages are the same for all
	if !s.isGet() || !s.request.Repeats() || !s.cookies.Any() || len(s.cookies.Echoed) > 0 || needsNoCookies {
		return nil
	}
	d := e.domainState(domain)
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := e.read(d, domain); err != nil {
		return err
	}
	var request codec.Encoder
	s.request.Encode(&request)
	isNews := false
	for _, name := range union(s.cookies.Set, slices.Collect(maps.Keys(d.Entrances))...) {
		known, isKnown := d.Entrances[name]
		if (isKnown && known.Run != e.runNumber() && bytes.Equal(known.Request, request)) || (!isKnown && len(d.Entrances) < mostEntrances) {
			if d.Entrances == nil {
				d.Entrances = map[string]entrance{}
			}
			d.Entrances[name], isNews = entrance{request, e.runNumber()}, true
		}
	}
	if !isNews {
		return nil
	}
	return e.save(d, domain)
}

// missedEntrances returns this run's whose cookie the jar lacks. Each is looked at once, until choices are undone.
// It is called under the lock.
func (e *engine) missedEntrances(d *domainState) (missed []string, err error) {
	for name, known := range d.Entrances {
		if known.Run != e.runNumber() || slices.Contains(d.entered, name) {
			continue
		}
		isThere, err := e.fetcher.HasCookie(fetch.DecodeRequest(codec.NewDecoder(known.Request)).URL, name)
		if err != nil {
			return nil, err
		} else if isThere {
			d.entered = append(d.entered, name)
		} else {
			missed = append(missed, name)
		}
	}
	slices.Sort(missed)
	return missed, nil
}

// reenter fetches the missed entrances. It is called without the lock, by the one who is switching.
func (e *engine) reenter(ctx context.Context, call *fetch.Call, d *domainState) error {
	for {
		d.mu.Lock()
		missed, err := e.missedEntrances(d)
		var request *fetch.Request
		if len(missed) > 0 {
			request = fetch.DecodeRequest(codec.NewDecoder(d.Entrances[missed[0]].Request))
		}
		d.mu.Unlock()
		if request == nil {
			return err
		}
		// One that is gone for good is no reason to fail the pages behind it.
		var failed *fetch.Error
		if err := e.resend(ctx, call, &step{request: request}, false); err != nil && (!errors.As(err, &failed) || failed.Retryable) {
			return err
		}
		d.mu.Lock()
		d.entered = append(d.entered, missed[0])
		d.mu.Unlock()
	}
}
