package browser

import (
	"context"
	"regexp"
	"strconv"
	"sync"
	"time"

	"scrape/runtime/fetch/browser/devtools"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
)

const (
	// mostRequests bounds those of one action.
	mostRequests = 1000
	// mostRepeats of a request in one action make it a poll, which is still answered, but no longer waited for.
	mostRepeats = 20
	// The browser does not tell the end of every request, such as one whose body the page never reads. One is taken to
	// have ended so long after its answer, or after its announcement if it never comes to be answered.
	afterAnswer, afterAnnouncement = 250 * time.Millisecond, 2 * time.Second
)

// traffic follows a tab's requests and navigations, to tell when there are none. The page announces a request before
// any later evaluation returns, whereas it may reach the Host only after that.
type traffic struct {
	mu sync.Mutex
	// open holds the requests that have not ended, by the browser's id.
	open map[string]*transfer
	// loading holds the windows that are loading, each with the time at which to stop believing that, or zero.
	loading map[*window]time.Time
	// changes counts all that has begun or ended, the last of it at lastChange. changed is told of each.
	changes    int
	lastChange time.Time
	changed    chan struct{}
	// requests counts those of the action, and repeats each of them by its identity.
	requests int
	repeats  map[string]int
	// lanes holds, for each endpoint, a channel that closes when its latest request has been answered.
	lanes map[string]chan struct{}
}

// transfer is one request.
type transfer struct {
	window         *window
	url, initiator string
	// expires is zero while the Host is answering, and cancel then ends that.
	expires time.Time
	cancel  context.CancelFunc
	// isIgnored is set for a poll.
	isIgnored bool
}

func newTraffic() *traffic {
	return &traffic{
		open: map[string]*transfer{}, loading: map[*window]time.Time{}, lastChange: time.Now(), changed: make(chan struct{}, 1),
		repeats: map[string]int{}, lanes: map[string]chan struct{}{},
	}
}

// noteChange and transferOf are called under the lock.
func (f *traffic) noteChange() {
	f.changes++
	f.lastChange = time.Now()
	select {
	case f.changed <- struct{}{}:
	default:
	}
}

func (f *traffic) transferOf(w *window, id string) *transfer {
	if f.open[id] == nil {
		f.open[id] = &transfer{window: w, expires: time.Now().Add(afterAnnouncement)}
	}
	return f.open[id]
}

// beginAction starts the counts anew. A known poll is waited for once, since the action may be its cause.
func (f *traffic) beginAction() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.requests, f.lastChange = 0, time.Now()
	for identity, count := range f.repeats {
		if count > mostRepeats {
			f.repeats[identity] = mostRepeats - 1
		} else {
			delete(f.repeats, identity)
		}
	}
}

type callStack struct {
	CallFrames []struct{ URL string }
}

type announcement struct {
	RequestID string
	Request   struct{ Method, URL, PostData string }
	Initiator struct{ Stack callStack }
}

func (f *traffic) announce(w *window, event announcement) {
	f.mu.Lock()
	defer f.mu.Unlock()
	_, isKnown := f.open[event.RequestID]
	request := f.transferOf(w, event.RequestID)
	if !isKnown {
		request.isIgnored = f.repeats[identityOf(event.Request.Method, event.Request.URL, event.Request.PostData)] >= mostRepeats
	}
	if request.url != "" { // it has been redirected
		request.url = event.Request.URL
		return
	}
	for _, caller := range event.Initiator.Stack.CallFrames { // the outermost counts, since others wrap fetch
		if caller.URL != "" {
			request.initiator = caller.URL
		}
	}
	request.url = event.Request.URL
	if !request.isIgnored {
		f.noteChange()
	}
}

// initiatorOf returns that of an open request for a URL, once one is announced. A worker's never is.
func (f *traffic) initiatorOf(url string) string {
	for patience := time.Now().Add(4 * pollEvery); time.Now().Before(patience); time.Sleep(time.Millisecond) {
		f.mu.Lock()
		for _, request := range f.open {
			if request.url == url && request.initiator != "" {
				defer f.mu.Unlock()
				return request.initiator
			}
		}
		f.mu.Unlock()
	}
	return ""
}

func (f *traffic) finish(id string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.end(id)
}

// end is called under the lock.
func (f *traffic) end(id string) {
	request := f.open[id]
	if request == nil {
		return
	}
	delete(f.open, id)
	if request.cancel != nil {
		request.cancel()
	}
	if !request.isIgnored {
		f.noteChange()
	}
}

var cacheBuster = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b(0\.\d{8,}|\d{10}|\d{13})\b`) })

// identityOf is the same for the repeats of a request.
func identityOf(method, url, body string) string {
	const longestBody = 4 << 10
	if len(body) > longestBody {
		body = body[:longestBody] + strconv.Itoa(len(body))
	}
	return WithoutCacheBusters(method + " " + url + " " + body)
}

// WithoutCacheBusters removes the random fractions and the times of day from a request's text.
func WithoutCacheBusters(request string) string {
	return cacheBuster().ReplaceAllStringFunc(request, func(number string) string {
		seconds, err := strconv.ParseInt(number[:10], 10, 64)
		if err != nil || time.Since(time.Unix(seconds, 0)).Abs() < 10*time.Minute {
			return ""
		}
		return number
	})
}

// admission is a request's place in the traffic while the Host answers it.
type admission struct {
	*transfer
	isPoll, isTooMany bool
	// previous, which may be nil, closes when the last request in its lane has been answered.
	previous <-chan struct{}
	// leave is to be called once it has been answered.
	leave func()
}

// admit takes a request that the Host is about to answer. Requests to one endpoint share a lane, so that the answer to
// "lam" does not arrive after the one to "lamp"; a poll has a lane of its own. cancel is called if the page gives up.
func (f *traffic) admit(w *window, id, identity, endpoint string, cancel context.CancelFunc) admission {
	f.mu.Lock()
	defer f.mu.Unlock()
	request := f.transferOf(w, id)
	f.repeats[identity]++
	isPoll := f.repeats[identity] > mostRepeats
	if isPoll {
		endpoint = identity
	} else {
		f.requests++
		f.noteChange()
	}
	request.expires, request.cancel, request.isIgnored = time.Time{}, cancel, isPoll
	previous, answered := f.lanes[endpoint], make(chan struct{})
	f.lanes[endpoint] = answered
	return admission{request, isPoll, f.requests > mostRequests, previous, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		close(answered)
		if f.lanes[endpoint] == answered {
			delete(f.lanes, endpoint)
		}
	}}
}

// noteAnswer comes just before the browser gets an answer.
func (f *traffic) noteAnswer(request *transfer) {
	f.mu.Lock()
	defer f.mu.Unlock()
	request.expires, request.cancel = time.Now().Add(afterAnswer), nil
}

// expectLoad takes a window that is likely to begin loading within a time.
func (f *traffic) expectLoad(w *window, within time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.loading[w] = time.Now().Add(within)
	f.noteChange()
}

func (f *traffic) forgetWindow(w *window) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.loading, w)
	for id, request := range f.open {
		if request.window == w {
			f.end(id)
		}
	}
	f.noteChange()
}

func (f *traffic) noteNavigation(w *window, method string, params []byte) {
	event := devtools.Decode[struct {
		FrameID     cdp.FrameID
		Disposition string
	}](params)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.noteChange()
	if event.FrameID != w.mainFrame() {
		return
	}
	switch _, isLoading := f.loading[w]; {
	case method == page.FrameStartedLoading.Method:
		f.loading[w] = time.Time{}
	case method == page.FrameStoppedLoading.Method:
		delete(f.loading, w)
	case !isLoading && event.Disposition == "currentTab": // it may come to nothing
		f.loading[w] = time.Now().Add(afterAnswer)
	}
}

// trafficState is the traffic at one moment.
type trafficState struct {
	// isBusy says that something is under way, and isAnswering that the Host is at work on it.
	isBusy, isAnswering bool
	// distinct counts the different requests of the action.
	changes, distinct int
	quietFor          time.Duration
}

func (f *traffic) state() trafficState {
	f.mu.Lock()
	defer f.mu.Unlock()
	now := time.Now()
	state := trafficState{changes: f.changes, distinct: len(f.repeats), quietFor: now.Sub(f.lastChange)}
	for id, request := range f.open {
		if !request.expires.IsZero() && now.After(request.expires) {
			delete(f.open, id)
		} else if !request.isIgnored {
			state.isBusy, state.isAnswering = true, state.isAnswering || request.expires.IsZero()
		}
	}
	for _, until := range f.loading {
		state.isBusy = state.isBusy || until.IsZero() || now.Before(until)
	}
	return state
}

// awaitQuiet returns once nothing is under way.
func (f *traffic) awaitQuiet(ctx context.Context) (trafficState, error) {
	for {
		if state := f.state(); !state.isBusy {
			return state, nil
		}
		select {
		case <-f.changed:
		case <-time.After(pollEvery):
		case <-ctx.Done():
			return trafficState{}, context.Cause(ctx)
		}
	}
}
