package engine

import (
	"cmp"
	"errors"
	"io"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"scrape/cache/codec"
	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/health"
	"scrape/runtime/engine/site"
	"scrape/runtime/fetch"
	"scrape/runtime/fetch/polite"
)

// Options say how to run a script.
type Options struct {
	Site *site.Site
	Args map[string]string

	// Offline uses only the cache, and Refresh revalidates all of it.
	Offline, Refresh bool
	// Fresh drops an unfinished run, Resume carries it on even after a change, and RetryFailed reopens the last run for
	// its failures.
	Fresh, Resume, RetryFailed bool
	// Changed delivers only what differs from the last good run, and Revalidates.
	Changed bool
	// Revalidates is Refresh, but for the pages of an unfinished run that this one starts over after an edit.
	Revalidates bool
	// Accept takes the last run as good if it is in doubt and the script is as it was, and else this one.
	Accept bool
	// Unattended runs start over where a person would be asked, and nobody reads their standard output.
	Unattended bool
	// RerunRetries says that the same job after failures is for those alone, and keeps its cached pages.
	RerunRetries bool
	// Limit makes the run a trial of at most so many pages.
	Limit int
	// Sample, if set, makes it a trial of a few pages for each handler.
	Sample *Sample
	// Outputs may hold placeholders. Stdout takes the items of those that are standard output.
	Outputs []output.Target
	Stdout  io.Writer

	// Gates may be shared with the other runs of the process, of which there are Beside.
	Gates   *polite.Gates
	Beside  int
	Network fetch.Network
	// Shared is the team cache, or nil.
	Shared fetch.Shared
	// Cluster, if set, has the pages of a crawl worked on. The site must be one of its own.
	Cluster Cluster

	Log *slog.Logger
	// ShowProgress, if set, is called several times a second in place of a log record now and then.
	ShowProgress func(Progress)
}

// Check refuses options that contradict each other.
func (o *Options) Check() error {
	carryOn := o.Resume || o.RetryFailed
	switch {
	case o.Offline && o.Refresh:
		return errors.New("--offline and --refresh contradict each other")
	case o.Accept && o.Limit > 0:
		return errors.New("--accept is for a whole run, and --limit makes a trial")
	case o.Fresh && carryOn:
		return errors.New("--fresh drops the run that --resume and --retry-failed would carry on")
	case o.IsTrial() && (carryOn || o.Fresh):
		return errors.New("--offline and --limit leave the last run alone, so they cannot go with --fresh, --resume or --retry-failed")
	}
	return nil
}

// IsTrial reports whether the run is to leave state and any unfinished run alone.
func (o *Options) IsTrial() bool { return o.Offline || o.Limit > 0 || o.Sample != nil }

// formats names those of the outputs. No output counts as standard output does.
func (o *Options) formats() string {
	var names []string
	for _, target := range o.Outputs {
		names = append(names, target.FormatName())
	}
	return cmp.Or(strings.Join(slices.Sorted(slices.Values(names)), " "), output.Target{}.FormatName())
}

// variant identifies the run's arguments. Runs and state are kept apart by it.
func (o *Options) variant() string { return variantOf(o.Args) }

func variantOf(args map[string]string) string {
	var encoded codec.Encoder
	for _, name := range slices.Sorted(maps.Keys(args)) {
		encoded.Text(name)
		encoded.Text(args[name])
	}
	return string(encoded)
}

// StartState reads the state that a run with these options starts from, for a script that is being loaded.
func (o *Options) StartState(key string) ([]byte, error) {
	if err := o.Site.Open(); err != nil {
		return nil, err
	}
	return o.Site.Store.NextState(o.variant(), key, o.IsTrial() || o.RetryFailed)
}

// SelectorRecords returns those of the site's good runs with these arguments.
func (o *Options) SelectorRecords() ([]health.SelectorRecord, error) {
	if err := o.Site.Open(); err != nil {
		return nil, err
	}
	return health.ReadRecords(o.Site.Store, o.variant())
}
