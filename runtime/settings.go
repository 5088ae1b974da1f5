package runtime

import (
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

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
	DepthFirst                          bool
	// MaxCompute bounds a script's own computing between two fetches.
	MaxCompute time.Duration

	Expect Expectation

	HasBlocked, HasFailed bool

	// Folder is where relative paths in settings start from.
	Folder string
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
	}
}

// fields lists the settings whose values are plain data.
func (s *Settings) fields() setting.Fields {
	return setting.Fields{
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
			"max_age":  setting.To(&s.MaxAge, setting.Optional(setting.Duration)),
			"max_size": setting.To(&s.MaxCacheSize, setting.Size),
		}),
		"expect": s.Expect.fields().Apply,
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
			order, err := setting.OneOf(v, "breadth", "depth")
			s.DepthFirst = order == "depth"
			return err
		},
		"max_body":      setting.To(&s.MaxBody, setting.Size),
		"max_robots":    setting.To(&s.MaxRobots, setting.Size),
		"max_redirects": setting.To(&s.MaxRedirects, setting.AtLeast(0)),
		"max_compute":   setting.To(&s.MaxCompute, setting.PositiveDuration),
	}
}

// scriptOnlySettings are read from the script itself.
var scriptOnlySettings = []string{"name", "blocked", "failed"}

// IsHook reports whether a setting is a function of the script.
func IsHook(name string) bool { return name != "name" && slices.Contains(scriptOnlySettings, name) }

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

func startURL(v setting.Value) (*weburl.URL, error) {
	text, err := setting.String(v)
	if err != nil {
		return nil, err
	}
	return weburl.ParseHTTP(nil, text)
}

// hostPattern reads "*", a host with or without a port, "*." and such a host, or a URL that stands for its host.
func hostPattern(v setting.Value) (string, error) {
	text, err := setting.String(v)
	if err != nil || text == "*" {
		return text, err
	}
	host, wildcard := strings.CutPrefix(text, "*.")
	if !strings.Contains(host, "://") {
		host = "http://" + host
	}
	url, err := weburl.Parse(host)
	if err != nil || url.Host == "" || strings.Contains(url.Host, "*") {
		return "", fmt.Errorf(`%q is not a host such as "example.com", "*.example.com" or "*"`, text)
	}
	if wildcard {
		return "*." + url.Host, nil
	}
	return url.Host, nil
}

// setCA trusts a PEM file's certificates besides the system's.
func (s *Settings) setCA(v setting.Value) error {
	path, err := setting.String(v)
	if err != nil {
		return err
	}
	if _, typed := v.(setting.Typed); !typed && !filepath.IsAbs(path) {
		path = filepath.Join(s.Folder, path)
	}
	certificates, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if s.RootCAs, err = x509.SystemCertPool(); err != nil {
		s.RootCAs = x509.NewCertPool()
	}
	if !s.RootCAs.AppendCertsFromPEM(certificates) {
		return fmt.Errorf("%s holds no PEM certificate", path)
	}
	return nil
}
