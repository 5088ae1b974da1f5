package fetch

import (
	"cmp"
	"context"
	"crypto/x509"
	"log/slog"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"scrape/cache"
	"scrape/cache/codec"
	"scrape/runtime/fetch/browser"
	"scrape/runtime/fetch/polite"
	"scrape/runtime/fetch/proxy"
	"scrape/runtime/fetch/retry"
	"scrape/runtime/web/weburl"
)

// Config is a site's settings for fetching.
type Config struct {
	UserAgent   string
	Header      http.Header
	Timeout     time.Duration
	Robots      bool
	Delay       retry.Span
	Concurrency int
	Retry       retry.Policy
	Breaker     polite.BreakerPolicy

	NoCache bool
	// ReadOnlyCache is for a run that cannot log in, whose pages may not be its identity's.
	ReadOnlyCache bool
	Sharing       Sharing
	// MaxAge is nil for the default, which counts from the end of the run that fetched a page.
	MaxAge *time.Duration
	// MaxCacheSize is 0 where there is no limit.
	MaxCacheSize int64

	MaxBody, MaxRobots int64
	MaxRedirects       int

	// Session names the identity, in place of all that makes one.
	Session string
	// Cookies are added to the jar once.
	Cookies []Cookie
	// Proxies is nil for those of the environment. With a session or a login, one is kept to while it works.
	Proxies []*url.URL

	RootCAs       *x509.CertPool // nil for the system's
	SkipTLSVerify bool
}

// SiteMeta keeps what must outlive runs, such as cookies and when each host may next be asked. See store.SiteMeta.
type SiteMeta interface {
	EachMeta(kind string, visit func(name string, value []byte)) error
	Meta(kind, name string) ([]byte, error)
	PutMeta(kind, name string, value []byte) error
}

// SharedSiteMeta are SiteMeta that other processes change too.
type SharedSiteMeta interface {
	// MetaAmong visits those of some names.
	MetaAmong(kind string, names []string, visit func(name string, value []byte)) error
}

// The kinds of SiteMeta.
const (
	cookieMeta   = "cookies"
	timingMeta   = "timing"
	importMeta   = "imported"    // a jar: the hash of its cookie file
	loginMeta    = "login"       // a jar: its loginRecord
	jarOwnerMeta = "jar owner"   // the identity whose jar has no name
	saltMeta     = "salts"       // those that the cache's keys have had
	secretMeta   = "url secrets" // those that cached URLs have held
	fileMeta     = "files"       // a path in lower case: the request that has claimed the name
	writerMeta   = "writers"     // a path: the request that was last saved there
	storageMeta  = "web storage" // followed by a jar's name; an origin: its browser.Storage
	tabLoginMeta = "tab login"   // followed by a jar's name; a tab's first URL: the calls that have led to a password
	partMeta     = "parts"       // a request: what identifies its unfinished file
)

// Options are what a Fetcher works with.
type Options struct {
	Config
	Freshness
	// Identity is from Config.Identity.
	Identity string
	// LogsIn says that the script has a login.
	LogsIn bool
	// IsOwn tells the script's own hosts, which alone get the site's headers, and may be private after a public page.
	IsOwn func(*weburl.URL) bool
	Cache cache.Store
	// Shared may be nil.
	Shared Shared
	Gates  *polite.Gates
	// Timetable may be nil.
	Timetable *polite.Timetable
	Meta      SiteMeta
	Network   Network
	Browser   *browser.Browser
	// Screenshots is the folder for those of pages that have timed out.
	Screenshots string
	Log         *slog.Logger
}

// Fetcher fetches for one run of a site. It is safe for concurrent use.
type Fetcher struct {
	Options
	transports  transports
	headers     atomic.Pointer[siteHeaders]
	jar         jar
	storage     webStorage
	browsing    browserLog
	robots      sync.Map // origin: *robotsRecord
	proxies     *proxy.Pool
	hosts       sync.Map // those that the site has asked, as keys
	naming      sync.Mutex
	inFlight    keyLocks
	requests    atomic.Int64
	runExtended atomic.Int64 // Unix seconds

	salt, jarName string
	allSalts      []string
	saltsRead     sync.Once
	verdicts      sync.Map // a kind of link, or a URL: kindVerdict

	notedSecrets  sync.Map // as keys
	saidUnshared  sync.Once
	withheld      sync.Map // origins that went without the site's headers, as keys
	withheldCount atomic.Int64
}

// New returns a Fetcher that carries on with the saved cookies and host timings.
func New(opts Options) (*Fetcher, error) {
	f := &Fetcher{Options: opts}
	f.transports.config, f.transports.network = &f.Config, f.Network
	f.setHeaders(nil)
	f.jar.domains = map[string][]Cookie{}
	var err error
	f.proxies, err = proxy.NewPool(f.Proxies, proxy.Policy{
		Sticky: f.LogsIn || f.Session != "" || len(f.Cookies) > 0, Bench: f.Breaker.Reset, Backoff: f.Retry.Backoff, Tries: f.Breaker.GiveUp,
	})
	if err != nil && !f.Offline {
		return nil, err
	}
	if err := f.openIdentity(); err != nil {
		return nil, err
	}
	f.storage.meta, f.storage.kind = f.Meta, storageMeta+weburl.Escape(f.jarName)
	jarMeta := f.jarMeta()
	f.jar.save = func(domain string, record []byte) error { return f.Meta.PutMeta(jarMeta, domain, record) }
	if shared, isShared := f.Meta.(SharedSiteMeta); isShared {
		f.jar.load = func(domains []string, visit func(string, []byte)) error {
			return shared.MetaAmong(jarMeta, domains, visit)
		}
		return f, f.importCookies()
	}
	if err := f.Meta.EachMeta(jarMeta, f.jar.restore); err != nil {
		return nil, err
	}
	if err := cmp.Or(f.Meta.EachMeta(timingMeta, func(host string, _ []byte) { f.hosts.Store(host, nil) }), RestoreTimings(f.Meta, f.Gates)); err != nil {
		return nil, err
	}
	return f, f.importCookies()
}

// RestoreTimings tells the gates of the requests and pauses that earlier processes have noted.
func RestoreTimings(meta SiteMeta, gates *polite.Gates) error {
	now := time.Now()
	return meta.EachMeta(timingMeta, func(host string, record []byte) {
		in := codec.NewDecoder(record)
		timing := polite.Timing{LastStart: in.Time(), PausedUntil: in.Time(), PausedBy: int(in.Int())}
		if ahead := timing.LastStart.Sub(now); ahead > 0 { // the clock was set back
			timing.LastStart, timing.PausedUntil = now, timing.PausedUntil.Add(-ahead)
		}
		gates.For(host).Advance(timing)
	})
}

func (f *Fetcher) saveTiming(host string, gate *polite.Gate) error {
	if f.Gates.SharedGates != nil {
		return nil
	}
	timing := gate.Timing()
	var record codec.Encoder
	record.Time(timing.LastStart)
	record.Time(timing.PausedUntil)
	record.Int(int64(timing.PausedBy))
	return f.Meta.PutMeta(timingMeta, host, record)
}

// Use notes that the site has pages of a host to fetch.
func (f *Fetcher) Use(host string) {
	if !f.Uses(host) {
		f.hosts.Store(host, nil)
	}
}

// Uses tells the site's hosts from those of other sites that share its gates.
func (f *Fetcher) Uses(host string) bool {
	_, isUsed := f.hosts.Load(host)
	return isUsed
}

// Requests returns how many requests have gone to the network.
func (f *Fetcher) Requests() int64 { return f.requests.Load() }

// Close drops the idle connections and notes the run's end in the cache.
func (f *Fetcher) Close() error {
	f.transports.closeIdle()
	if f.Offline {
		return nil
	}
	if hasStored := !f.Cache.RunEnd(cache.Stamp{Run: f.Run}).IsZero(); hasStored {
		if err := f.Cache.ExtendRun(f.Run, time.Now()); err != nil {
			return err
		}
	}
	return f.trim()
}

// Call is one attempt at a request.
type Call struct {
	*Request
	// Waiting bounds the waits at host gates, so that a run can stop without cutting off requests in flight.
	Waiting context.Context
	// Patience is the longest pause or open breaker to wait out; beyond it the error is a *polite.Deferral.
	Patience time.Duration

	// CacheOnly returns ErrMiss instead of using the network.
	CacheOnly bool
	// Bypass goes to the network whatever the cache holds.
	Bypass bool
	// RefetchErrors passes over a 404 or 410 cached before this process started.
	RefetchErrors bool
	// Alias lets the response also serve requests for the URL that it redirected to.
	Alias bool

	// Blocked judges a 2xx response.
	Blocked func(*Response) (bool, error)
	// LoggedOut judges any response, and LeadsToLogin a redirect that is not followed.
	LoggedOut    func(*Response) (bool, error)
	LeadsToLogin func(*weburl.URL) bool
	// BeforeNetwork is called once the cache has not answered.
	BeforeNetwork func() error
	// DoubtsMissing, if set, can keep a 404 or 410 out of the cache.
	DoubtsMissing func() bool
	// MediaKind is set for a URL that looks like a file's, and names those that look alike. Only a page is wanted.
	MediaKind string
	// InScope can refuse a redirect.
	InScope func(*weburl.URL) bool
	// BeforeWaiting is told each host whose gate the call is about to wait at.
	BeforeWaiting func(host string)
	// Observe is told how each attempt has ended, and the request's key in the cache.
	Observe func(key cache.Key, response *Response, err error)

	// Tab carries out a request with the BrowseMethod. Without it, one is opened for that request alone.
	Tab *Tab
	// Chosen, if set, names the cookies through which the request's choices work.
	Chosen func() []string
	// isOneHop returns a redirect in place of following it, and onlyFiles keeps SaveTo from saving a page.
	isOneHop, onlyFiles bool
}

// Policy returns the retry policy that holds for a request.
func (c *Config) Policy(request *Request) retry.Policy {
	if request.Retry != nil {
		return *request.Retry
	}
	return c.Retry
}

// Attempt tries once to get a response. A failure of the request is an *Error.
func (f *Fetcher) Attempt(ctx context.Context, call *Call) (*Response, error) {
	if call.MediaKind != "" {
		return f.attemptIfPage(ctx, call)
	}
	return f.attempt(ctx, call)
}

func (f *Fetcher) attempt(ctx context.Context, call *Call) (*Response, error) {
	key := f.keyOf(call.Request)
	response, err := f.attemptAt(ctx, call, key)
	f.logRefusal(ctx, err)
	if call.Observe != nil {
		call.Observe(key, response, err)
	}
	return response, err
}

func (f *Fetcher) attemptAt(ctx context.Context, call *Call, key cache.Key) (*Response, error) {
	releases := f.inFlight.releasesNear(key)
	response, stale, err := f.fromCache(ctx, call, key)
	if response != nil || err != nil {
		return response, err
	}
	if f.Offline && f.shares(call.Request) {
		return f.throughShared(ctx, call, key, nil)
	} else if f.Offline {
		return nil, f.notCached(call)
	}
	if call.CacheOnly {
		return nil, ErrMiss
	}
	if call.BeforeNetwork != nil {
		if err := call.BeforeNetwork(); err != nil {
			return nil, err
		}
	}
	if f.caches(call.Request) || call.SaveTo != "" {
		// Whoever asks for the same thing meanwhile waits, and then finds it in the cache.
		unlock, err := f.inFlight.lock(call.Waiting, key, func() { call.beforeWaiting("") })
		if err != nil {
			return nil, err
		}
		defer unlock()
		if f.inFlight.releasesNear(key) != releases {
			if response, stale, err = f.fromCache(ctx, call, key); response != nil || err != nil {
				return response, err
			}
		}
	}
	if f.shares(call.Request) {
		return f.throughShared(ctx, call, key, stale)
	}
	return f.fromSite(ctx, call, key, stale)
}

func (f *Fetcher) fromSite(ctx context.Context, call *Call, key cache.Key, stale *cache.Entry) (*Response, error) {
	if call.Method == BrowseMethod {
		return f.browse(ctx, call, key)
	} else if call.Render != nil {
		return f.render(ctx, call, key, stale)
	}
	return f.fromNetwork(ctx, call, key, stale)
}

// withoutHooks returns the call for a response that has no body to judge.
func (c *Call) withoutHooks() *Call {
	bare := *c
	bare.Blocked, bare.LoggedOut = nil, nil
	return &bare
}

func (c *Call) beforeWaiting(host string) {
	if c.BeforeWaiting != nil {
		c.BeforeWaiting(host)
	}
}

// keyLocks is a set of locks that exist only while held.
type keyLocks struct {
	mu   sync.Mutex
	held map[cache.Key]chan struct{}
	// releases are counted by a key's first byte.
	releases [256]atomic.Int64
}

// releasesNear returns a count that rises whenever key's lock is released, and seldom otherwise.
func (l *keyLocks) releasesNear(key cache.Key) int64 { return l.releases[key[0]].Load() }

func (l *keyLocks) lock(ctx context.Context, key cache.Key, beforeWaiting func()) (unlock func(), err error) {
	for {
		l.mu.Lock()
		released, taken := l.held[key]
		if !taken {
			if l.held == nil {
				l.held = map[cache.Key]chan struct{}{}
			}
			released = make(chan struct{})
			l.held[key] = released
			l.mu.Unlock()
			return func() {
				l.releases[key[0]].Add(1)
				l.mu.Lock()
				delete(l.held, key)
				l.mu.Unlock()
				close(released)
			}, nil
		}
		l.mu.Unlock()
		beforeWaiting()
		select {
		case <-released:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}
