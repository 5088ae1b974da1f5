package app

import (
	"errors"
	"fmt"
	"log/slog"
	"time"

	"scrape/cache"
	"scrape/runtime/engine/cluster"
	"scrape/runtime/engine/inspect"
	"scrape/runtime/fetch"
)

// Place is where a script's site is kept.
type Place struct {
	// Dir is as for Root. Database is the URL of a PostgreSQL one, or "".
	Dir, Database string
}

// Ask puts a question to a script's site, without running the script, and returns the site's name.
func (p Place) Ask(path string, question inspect.Question, receive func(inspect.Answer) error) (name string, err error) {
	asked, err := SiteOf(path, p.Dir)
	if err != nil {
		return "", err
	}
	if p.Database != "" {
		remote, err := cluster.Connect(p.Database, 1, slog.New(slog.DiscardHandler))
		if err != nil {
			return "", fmt.Errorf("--store: %w", err)
		}
		defer remote.Close()
		asked.Remote = remote
	}
	return asked.Name, asked.Ask(question, receive)
}

// PrunePolicy returns what a script's cache.max_age and cache.max_size no longer allow. The script is not run.
func PrunePolicy(path string) (policy cache.Policy, err error) {
	compiled, _, err := Compile(path, "")
	if err != nil {
		return policy, err
	}
	report, err := compiled.Check()
	if err == nil && !report.Knows("cache") {
		err = errors.New("the setting cache cannot be read without running the script")
	}
	if err != nil {
		return policy, fmt.Errorf("%w; give --older-than or --max-size", err)
	}
	own := report.Settings
	policy.MaxSize = own.MaxCacheSize
	switch {
	case own.MaxAge == nil:
		policy.RunEndedBefore = time.Now().Add(-fetch.DefaultMaxAge)
	case *own.MaxAge == fetch.AutoAge:
		policy.FetchedBefore = time.Now().Add(-2 * fetch.LongestAutoAge) // the rest tell how often their pages change
	default:
		policy.FetchedBefore = time.Now().Add(-*own.MaxAge)
	}
	return policy, nil
}
