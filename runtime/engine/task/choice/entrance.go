package choice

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
func (d *Domains) noteEntrance(domain string, s *step) error {
	needsNoCookies := d.Fetcher.Offline || d.Fetcher.Sharing == fetch.DespiteCookies // the script says that its pages are the same for all
	if !s.isGet() || !s.request.Repeats() || !s.cookies.Any() || len(s.cookies.Echoed) > 0 || needsNoCookies {
		return nil
	}
	state := d.lock(domain)
	defer state.mu.Unlock()
	if err := d.read(state, domain); err != nil {
		return err
	}
	var request codec.Encoder
	s.request.Encode(&request)
	isNews := false
	for _, name := range union(s.cookies.Set, slices.Collect(maps.Keys(state.Entrances))...) {
		known, isKnown := state.Entrances[name]
		if (isKnown && known.Run != d.Run && bytes.Equal(known.Request, request)) || (!isKnown && len(state.Entrances) < mostEntrances) {
			if state.Entrances == nil {
				state.Entrances = map[string]entrance{}
			}
			state.Entrances[name], isNews = entrance{request, d.Run}, true
		}
	}
	if !isNews {
		return nil
	}
	return d.save(state, domain)
}

// missedEntrances returns this run's whose cookie the jar lacks. Each is looked at once, until choices are undone.
// It is called under the lock.
func (d *Domains) missedEntrances(state *domainState) (missed []string, err error) {
	for name, known := range state.Entrances {
		if known.Run != d.Run || slices.Contains(state.entered, name) {
			continue
		}
		isThere, err := d.Fetcher.HasCookie(fetch.DecodeRequest(codec.NewDecoder(known.Request)).URL, name)
		if err != nil {
			return nil, err
		} else if isThere {
			state.entered = append(state.entered, name)
		} else {
			missed = append(missed, name)
		}
	}
	slices.Sort(missed)
	return missed, nil
}

// reenter fetches the missed entrances. It is called without the lock, by the one who is switching.
func (d *Domains) reenter(ctx context.Context, call *fetch.Call, state *domainState) error {
	for {
		state.mu.Lock()
		missed, err := d.missedEntrances(state)
		var request *fetch.Request
		if len(missed) > 0 {
			request = fetch.DecodeRequest(codec.NewDecoder(state.Entrances[missed[0]].Request))
		}
		state.mu.Unlock()
		if request == nil {
			return err
		}
		// One that is gone for good is no reason to fail the pages behind it.
		var failed *fetch.Error
		if err := d.resend(ctx, call, &step{request: request}, false); err != nil && (!errors.As(err, &failed) || failed.Retryable) {
			return err
		}
		state.mu.Lock()
		state.entered = append(state.entered, missed[0])
		state.mu.Unlock()
	}
}
