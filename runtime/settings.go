package runtime

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"scrape/runtime/browser"
	"scrape/runtime/fetch"
	"scrape/runtime/polite"
	"scrape/runtime/retry"
	"scrape/runtime/setting"
	"scrape/runtime/suggest"
	"scrape/runtime/weburl"
)

// Version is the program's version.
const Version = "0.1.0"

// Settings are a site's settings.
type Settings struct {
	fetch.Config
	// Start is empty where the script has a start function.
	Start []*weburl.URL
	// Hosts replaces the start URLs' hosts as the scope of followed links.
	Hosts []string

	// MaxDepth is negative, and the other limits are zero, where there is none.
	MaxDepth, MaxPages, MaxPagesPerHost int
	MaxTime                             time.Duration
	Order                               CrawlOrder
	// MaxCompute bounds a script's own computing between two fetches.
	MaxCompute time.Duration

	Expect  Expectation
	Serving Serving

	// Key names the fields that identify an item, or is nil.
	Key []string
	// IgnoreTraps follows every link and tells URLs apart by every parameter; otherwise IgnoredParameters add to the usual.
	IgnoreTraps       bool
	IgnoredParameters []string
	// Render is the default for the site's pages, and Browser the program, or "".
	Render  *browser.Steps
	Browser string

	// Login identifies the script's login by its code and the values that it uses, or is "".
	Login string
	// Reset allows handlers to change what the top level has made, though the changes are lost.
	Reset bool

	HasBlocked, HasFailed, HasLoggedOut bool

	// Path is the script's file, or "".
	Path string
	// Folder is where relative paths in settings start from.
	Folder string
	// Files holds those that settings have named, by their paths as written. Any that it has are not read again.
	Files map[string][]byte
}

// DefaultSettings are those of a script in folder that sets nothing.
func DefaultSettings(folder string) *Settings {
	return &Settings{
		Config: fetch.Config{
			UserAgent: "scrape/" + Version, Timeout: 30 * time.Second, Robots: true,
			Delay: retry.Exactly(time.Second), Concurrency: 1,
			Retry: retry.Default(), Breaker: polite.DefaultBreaker(),
			MaxBody: 64 << 20, MaxRobots: 512 << 10, MaxRedirects: 20,
		},
		MaxDepth: -1, MaxCompute: time.Minute, Folder: folder,
		Serving: Serving{KeepRuns: 100, KeepCache: 30 * 24 * time.Hour},
	}
}

// fields lists the settings whose values are plain data.
func (s *Settings) fields() setting.Fields {
	fields := setting.Fields{
		"start":      setting.To(&s.Start, setting.ListOf(startURL)),
		"hosts":      setting.To(&s.Hosts, setting.ListOf(hostPattern)),
		"user_agent": setting.To(&s.UserAgent, setting.HeaderValue),
		"headers": func(v setting.Value) error {
			header, err := setting.Header(v)
			if s.Header == nil {
				s.Header = header
			}
			maps.Copy(s.Header, header)
			return err
		},
		"timeout":     setting.To(&s.Timeout, setting.PositiveDuration),
		"robots":      setting.To(&s.Robots, setting.Bool),
		"delay":       setting.To(&s.Delay, setting.Span),
		"concurrency": setting.To(&s.Concurrency, setting.AtLeast(1)),
		"retry":       func(v setting.Value) error { return SetRetry(&s.Retry, v) },
		"breaker": setting.Fields{
			"failures": setting.To(&s.Breaker.Failures, setting.AtLeast(1)),
			"reset":    setting.To(&s.Breaker.Reset, setting.Duration),
			"give_up":  setting.To(&s.Breaker.GiveUp, setting.AtLeast(0)),
			"wait":     setting.To(&s.Breaker.Wait, setting.Bool),
		}.Apply,
		"cache": setting.Switch(func(on bool) { s.NoCache = !on }, setting.Fields{
			"max_age":  setting.To(&s.MaxAge, setting.Optional(MaxAge)),
			"max_size": setting.To(&s.MaxCacheSize, setting.Size),
			"share": func(v setting.Value) error {
				share, err := setting.Bool(v)
				if s.Sharing = fetch.Never; share {
					s.Sharing = fetch.DespiteCookies
				}
				return err
			},
		}),
		"expect": s.Expect.fields().Apply,
		"key":    setting.To(&s.Key, keyFields),
		"traps": setting.Switch(func(on bool) { s.IgnoreTraps = !on }, setting.Fields{
			"ignore": setting.To(&s.IgnoredParameters, setting.ListOf(setting.String)),
		}),
		"reset":   setting.To(&s.Reset, setting.Bool),
		"session": setting.To(&s.Session, setting.Scalar),
		"cookies": s.setCookies,
		"proxies": s.setProxies,
		"render":  func(v setting.Value) error { return SetRender(&s.Render, v) },
		"browser": setting.To(&s.Browser, setting.String),
		"tls": setting.Fields{
			"ca": s.setCA,
			"verify": func(v setting.Value) error {
				verify, err := setting.Bool(v)
				s.SkipTLSVerify = !verify
				return err
			},
		}.Apply,
		"max_depth":          setting.To(&s.MaxDepth, setting.AtLeast(0)),
		"max_pages":          setting.To(&s.MaxPages, setting.AtLeast(1)),
		"max_pages_per_host": setting.To(&s.MaxPagesPerHost, setting.AtLeast(1)),
		"max_time":           setting.To(&s.MaxTime, setting.PositiveDuration),
		"order": func(v setting.Value) error {
			order, err := setting.OneOf(v, string(Breadth), string(Depth), string(Yield), string(Importance))
			s.Order = CrawlOrder(order)
			return err
		},
		"max_body":      setting.To(&s.MaxBody, setting.Size),
		"max_robots":    setting.To(&s.MaxRobots, setting.Size),
		"max_redirects": setting.To(&s.MaxRedirects, setting.AtLeast(0)),
		"max_compute":   setting.To(&s.MaxCompute, setting.PositiveDuration),
	}
	maps.Copy(fields, s.Serving.fields())
	return fields
}

// HookNames are the settings that are functions of the script.
var HookNames = []string{"blocked", "failed", "login", "logged_out"}

// scriptOnlySettings are read from the script itself.
var scriptOnlySettings = append([]string{"name"}, HookNames...)

// SettingNames lists every key of site{}.
func SettingNames() []string {
	return slices.Sorted(slices.Values(append(slices.Collect(maps.Keys(new(Settings).fields())), scriptOnlySettings...)))
}

// Set applies one setting; the fields of a table that it does not name keep their values.
func (s *Settings) Set(name string, value setting.Value) error {
	set := s.fields()[name]
	switch {
	case slices.Contains(scriptOnlySettings, name):
		return fmt.Errorf("%s can be set only in the script", name)
	case set == nil:
		return fmt.Errorf("unknown setting %s%s", name, suggest.Choice(name, SettingNames()))
	}
	return setting.Within(name, set(value))
}

// Override applies a KEY=VALUE from the command line, where the key may be dotted.
func (s *Settings) Override(assignment string) error {
	key, text, found := strings.Cut(assignment, "=")
	if !found {
		return errors.New("want KEY=VALUE")
	}
	var value setting.Value = setting.Typed(text)
	path := strings.SplitN(strings.TrimSpace(key), ".", 3)
	if path[0] == "headers" { // a header's name may have dots
		path = strings.SplitN(strings.TrimSpace(key), ".", 2)
	}
	for _, field := range slices.Backward(path[1:]) {
		value = setting.Table{{Name: field, Value: value}}
	}
	return s.Set(path[0], value)
}

// SetRetry applies a retry table, or true or false, to a policy.
func SetRetry(p *retry.Policy, value setting.Value) error {
	return setting.Switch(func(on bool) {
		if !on {
			p.Attempts = 1
		}
	}, RetryFields(p))(value)
}

// RetryFields lists the fields of a retry table.
func RetryFields(p *retry.Policy) setting.Fields {
	return setting.Fields{
		"attempts": setting.To(&p.Attempts, setting.AtLeast(1)),
		"backoff":  setting.To(&p.Backoff, setting.Duration),
		"wait":     setting.To(&p.Wait, setting.Optional(setting.Span)),
		"max_wait": setting.To(&p.MaxWait, setting.Duration),
		"statuses": setting.To(&p.Statuses, setting.ListOf(setting.Status)),
		"post":     setting.To(&p.Post, setting.Bool),
	}
}
