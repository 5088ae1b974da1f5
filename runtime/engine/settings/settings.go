// Package settings holds what a script says in site{}, and reads it from the script and from the command line.
package settings

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/settings/option"
	"scrape/runtime/extract/picture"
	"scrape/runtime/fetch"
	"scrape/runtime/fetch/browser"
	"scrape/runtime/fetch/polite"
	"scrape/runtime/fetch/retry"
	"scrape/runtime/suggest"
	"scrape/runtime/web/weburl"
)

// Version is the program's version.
const Version = "0.1.0"

// Order is the setting order: which of a host's queued pages goes first.
type Order string

// The orders. The last two are learnt during the crawl.
const (
	Breadth    Order = "breadth"
	Depth      Order = "depth"
	Yield      Order = "yield"
	Importance Order = "importance"
)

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
	Order                               Order
	// MaxCompute bounds a script's own computing between two fetches.
	MaxCompute time.Duration
	// MaxMemory bounds what one call of the script holds, or is 0 for a share of the machine's.
	MaxMemory int64

	Datasets Datasets
	// Emitted has the datasets that the script's text names. MayEmitOthers says that it computes a name, or passes emit on.
	Emitted       output.Datasets
	MayEmitOthers bool
	Serving       Serving

	// IgnoreTraps follows every link and tells URLs apart by every parameter; otherwise IgnoredParameters add to the usual.
	IgnoreTraps       bool
	IgnoredParameters []string
	// Render is the default for the site's pages, and Browser the program, or "".
	Render  *browser.Steps
	Browser string
	// Cascade finds faces, and is nil for the program's own.
	Cascade *picture.Cascade

	// Login identifies the script's login by its code and the values that it uses, or is "".
	Login string
	// Reset allows handlers to change what the top level has made, though the changes are lost.
	Reset bool

	// Path is the script's file, or "".
	Path string
	// Folder is where relative paths in settings start from.
	Folder string
	// Files holds those that settings have named, by their paths as written. Any that it has are not read again.
	Files map[string][]byte
}

// Default returns those of a script in folder that sets nothing.
func Default(folder string) *Settings {
	return &Settings{
		Config: fetch.Config{
			UserAgent: "scrape/" + Version, Timeout: 30 * time.Second, Robots: true,
			Delay: retry.Exactly(time.Second), Concurrency: 1,
			Retry: retry.Default(), Breaker: polite.DefaultBreaker(),
			MaxBody: 64 << 20, MaxRobots: 512 << 10, MaxRedirects: 20,
		},
		MaxDepth: -1, MaxCompute: time.Minute, Folder: folder,
		Serving: Serving{KeepArgs: 3, KeepRuns: 100, KeepCache: 30 * 24 * time.Hour},
	}
}

// fields lists the settings whose values are plain data.
func (s *Settings) fields() option.Fields {
	fields := option.Fields{
		"start":      option.To(&s.Start, option.ListOf(startURL)),
		"hosts":      option.To(&s.Hosts, option.ListOf(hostPattern)),
		"user_agent": option.To(&s.UserAgent, option.HeaderValue),
		"headers": func(v option.Value) error {
			header, err := option.Header(v)
			if s.Header == nil {
				s.Header = header
			}
			maps.Copy(s.Header, header)
			return err
		},
		"timeout":     option.To(&s.Timeout, option.PositiveDuration),
		"robots":      option.To(&s.Robots, option.Bool),
		"delay":       option.To(&s.Delay, option.Span),
		"concurrency": option.To(&s.Concurrency, option.AtLeast(1)),
		"retry":       func(v option.Value) error { return SetRetry(&s.Retry, v) },
		"breaker": option.Fields{
			"failures": option.To(&s.Breaker.Failures, option.AtLeast(1)),
			"reset":    option.To(&s.Breaker.Reset, option.Duration),
			"give_up":  option.To(&s.Breaker.GiveUp, option.AtLeast(0)),
			"wait":     option.To(&s.Breaker.Wait, option.Bool),
		}.Apply,
		"cache": option.Switch(func(on bool) { s.NoCache = !on }, option.Fields{
			"max_age":  option.To(&s.MaxAge, option.Optional(MaxAge)),
			"max_size": option.To(&s.MaxCacheSize, option.Size),
			"share": func(v option.Value) error {
				share, err := option.Bool(v)
				s.Sharing = fetch.Never
				if share {
					s.Sharing = fetch.DespiteCookies
				}
				return err
			},
		}),
		"datasets": s.setDatasets,
		"traps": option.Switch(func(on bool) { s.IgnoreTraps = !on }, option.Fields{
			"ignore": option.To(&s.IgnoredParameters, option.ListOf(option.String)),
		}),
		"reset":   option.To(&s.Reset, option.Bool),
		"session": option.To(&s.Session, option.Scalar),
		"cookies": s.setCookies,
		"cascade": s.setCascade,
		"proxies": s.setProxies,
		"render":  func(v option.Value) error { return SetRender(&s.Render, v) },
		"browser": option.To(&s.Browser, option.String),
		"tls": option.Fields{
			"ca": s.setCA,
			"verify": func(v option.Value) error {
				verify, err := option.Bool(v)
				s.SkipTLSVerify = !verify
				return err
			},
		}.Apply,
		"max_depth":          option.To(&s.MaxDepth, option.AtLeast(0)),
		"max_pages":          option.To(&s.MaxPages, option.AtLeast(1)),
		"max_pages_per_host": option.To(&s.MaxPagesPerHost, option.AtLeast(1)),
		"max_time":           option.To(&s.MaxTime, option.PositiveDuration),
		"order": func(v option.Value) error {
			order, err := option.OneOf(v, string(Breadth), string(Depth), string(Yield), string(Importance))
			s.Order = Order(order)
			return err
		},
		"max_body":      option.To(&s.MaxBody, option.Size),
		"max_robots":    option.To(&s.MaxRobots, option.Size),
		"max_redirects": option.To(&s.MaxRedirects, option.AtLeast(0)),
		"max_memory":    option.To(&s.MaxMemory, option.Size),
		"max_compute":   option.To(&s.MaxCompute, option.PositiveDuration),
	}
	maps.Copy(fields, s.datasetFields(output.DefaultDataset))
	maps.Copy(fields, s.Serving.fields())
	return fields
}

// HookNames are the settings that are functions of the script.
var HookNames = []string{"blocked", "failed", "finish", "login", "logged_out"}

// scriptOnlySettings are read from the script itself.
var scriptOnlySettings = append([]string{"name"}, HookNames...)

// Names lists every key of site{}.
func Names() []string {
	return slices.Sorted(slices.Values(append(slices.Collect(maps.Keys(new(Settings).fields())), scriptOnlySettings...)))
}

// Set applies one setting; the fields of a table that it does not name keep their values.
func (s *Settings) Set(name string, value option.Value) error {
	set := s.fields()[name]
	switch {
	case slices.Contains(scriptOnlySettings, name):
		return fmt.Errorf("%s can be set only in the script", name)
	case set == nil:
		return fmt.Errorf("unknown setting %s%s", name, suggest.Choice(name, Names()))
	}
	return option.Within(name, set(value))
}

// OverrideAll applies the values of --set in their order.
func (s *Settings) OverrideAll(assignments []string) error {
	for _, assignment := range assignments {
		if err := s.Override(assignment); err != nil {
			return fmt.Errorf("--set: %w", err)
		}
	}
	return nil
}

// Override applies a KEY=VALUE from the command line, where the key may be dotted.
func (s *Settings) Override(assignment string) error {
	key, text, found := strings.Cut(assignment, "=")
	if !found {
		return errors.New("want KEY=VALUE")
	}
	var value option.Value = option.Typed(text)
	key = strings.TrimSpace(key)
	setting, _, _ := strings.Cut(key, ".")
	// The last part may have dots of its own, as the name of a header or a field.
	path := strings.SplitN(key, ".", cmp.Or(map[string]int{"headers": 2, "datasets": 5}[setting], 3))
	for _, field := range slices.Backward(path[1:]) {
		value = option.Table{{Name: field, Value: value}}
	}
	return s.Set(path[0], value)
}

// SetRetry applies a retry table, or true or false, to a policy.
func SetRetry(p *retry.Policy, value option.Value) error {
	return option.Switch(func(on bool) {
		if !on {
			p.Attempts = 1
		}
	}, RetryFields(p))(value)
}

// RetryFields lists the fields of a retry table.
func RetryFields(p *retry.Policy) option.Fields {
	return option.Fields{
		"attempts": option.To(&p.Attempts, option.AtLeast(1)),
		"backoff":  option.To(&p.Backoff, option.Duration),
		"wait":     option.To(&p.Wait, option.Optional(option.Span)),
		"max_wait": option.To(&p.MaxWait, option.Duration),
		"statuses": option.To(&p.Statuses, option.ListOf(option.Status)),
		"post":     option.To(&p.Post, option.Bool),
	}
}
