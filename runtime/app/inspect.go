package app

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"scrape/cache"
	"scrape/cache/kv"
	"scrape/runtime/engine/cluster"
	"scrape/runtime/engine/deliver/output"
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

// Exported is what an export has done.
type Exported struct {
	// Status is that of the chosen run. Its Site is set even with an error.
	Status inspect.Status
	Items  int64
	// File is the one that was asked for, and Written the one that the items are in. Both are "" for standard output.
	File, Written string
	// Withheld is why the chosen run's items replace no file, or "".
	Withheld string
	// Damage is set if the items are only those that were readable.
	Damage error
}

// Export writes the committed items of the run that a question of the kind RunItems chooses. {site} in the target's file stands for the
// site's name. With accepts, they replace that file whatever the run is worth.
func (p Place) Export(path string, question inspect.Question, target output.Target, accepts bool) (done Exported, err error) {
	var spool output.Spool
	defer spool.Close()
	status := &done.Status
	name, err := p.Ask(path, question, func(answer inspect.Answer) error {
		if answer.Status == nil {
			spool.Add(answer.Item)
			return nil
		}
		*status = *answer.Status
		return nil
	})
	status.Site = name
	if kv.IsDamage(err) {
		done.Damage = err
	} else if err != nil {
		return done, err
	}
	if !accepts && (!status.Trial || status.InDoubt) {
		done.Withheld = status.Verdict.Withheld
	}
	replaces := done.Withheld == "" || !status.Exported.IsZero()
	if done.Damage != nil && !accepts {
		done.Withheld, replaces = "items may be missing", false
	}
	target.File = strings.ReplaceAll(target.File, "{site}", name)
	done.File, done.Items = target.File, spool.Count()
	done.Written, err = spool.Deliver(target, replaces)
	return done, err
}
