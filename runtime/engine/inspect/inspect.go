// Package inspect answers questions about a site's runs and its cache. Only one process can open a site's stores, so
// the one that runs it answers the others over a local socket.
package inspect

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"scrape/cache"
	"scrape/runtime/engine/pagelog"
	"scrape/runtime/fetch"
	"scrape/runtime/fetch/polite"
	"scrape/runtime/store"
	"scrape/runtime/web/secret"
)

// Kind is what a question asks for.
type Kind string

// The kinds of question, each with the fields of Answer that it gives.
const (
	RunStatus Kind = "status" // Status
	RunItems  Kind = "items"  // Status without failures, and then each Item
	ListCache Kind = "list"   // each Listing, and then CacheSize
	DumpCache Kind = "dump"   // each Entry, robots.txt too, with secrets only in its body
	ShowCache Kind = "show"   // the newest Entry
	// ShowResponse is ShowCache, but for a page that has failed in the chosen run: then what it got, or NoResponse.
	ShowResponse Kind = "response"
	URLStory     Kind = "story"  // Status without failures, and the Story of the URL in Patterns
	RemoveURLs   Kind = "remove" // each Listing
	PruneCache   Kind = "prune"  // Pruned
	ClearCache   Kind = "clear"  // nothing
)

// Question is one request of a command.
type Question struct {
	Kind Kind
	// Args choose the run, if ByArgs is set; otherwise it is the live one or the latest. Trial chooses among trials.
	Args          map[string]string
	ByArgs, Trial bool
	Export        Export
	// From is the position of the first item to consider. Search, if set, is text that an item's values must hold, in any
	// letter case, and Limit, if positive, how many to send.
	From, Limit int64
	Search      string
	// Dataset, if set, is the only one whose items are wanted.
	Dataset string
	// Patterns choose cache entries by URL, with "*" for anything; none chooses all.
	Patterns []string
	Policy   cache.Policy
	// SparesUnfinished adds the unfinished runs to the policy's spared ones.
	SparesUnfinished bool
}

// Export says whose items RunItems gives.
type Export int

// The choices.
const (
	AsChosen Export = iota
	// Sound gives the last good run's in place of those of a finished run that is withheld.
	Sound
	LastGood
)

// ErrNoGoodRun is the answer to LastGood where there is none.
var ErrNoGoodRun = errors.New("no run has finished well yet")

// VariableMeta is the kind of SiteMeta that is named for each variable of the environment that the site's script has read.
const VariableMeta = "variables"

// Answer is one part of a question's answer.
type Answer struct {
	Status *Status
	Item   []byte
	// Position is the Item's, from 0.
	Position int64
	// Matches follows the items of a search or of one dataset, where there is a limit.
	Matches int64
	// NoResponse is why a page has failed without one.
	NoResponse string
	Listing    *cache.Listing
	CacheSize  int64
	Entry      *cache.Entry
	Pruned     *cache.Pruned
	Story      *pagelog.Story
	// Obstacle is the advice where the Story's cached page is a block page or a JavaScript shell.
	Obstacle string
}

// ErrNeverRun says that a site has no such run.
var ErrNeverRun = errors.New("there is no such run")

// Service answers from a site's open stores.
type Service struct {
	Store store.Store
	Cache cache.Store
	// Live and Waits are nil unless this process is running the site.
	Live  store.View
	Waits func() []polite.Wait
}

// Answer sends each part of a question's answer. A part is valid only during the call.
func (s *Service) Answer(q Question, send func(Answer) error) error {
	// This process has not run the script, but may well have its secrets.
	if err := s.Store.EachMeta(VariableMeta, func(name string, _ []byte) { secret.AddVariable(name, os.Getenv(name)) }); err != nil {
		return err
	} else if err := fetch.MaskCachedSecrets(s.Store); err != nil {
		return err
	}
	switch q.Kind {
	case RunStatus, RunItems:
		return s.answerOfRun(q, send)
	case ListCache:
		if err := s.eachMatch(q.Patterns, func(l cache.Listing) error { return send(listed(l)) }); err != nil {
			return err
		}
		return send(Answer{CacheSize: s.Cache.Size()})
	case DumpCache:
		return s.dump(q.Patterns, send)
	case ShowCache:
		return s.show(q.Patterns, send)
	case ShowResponse:
		return s.showResponse(q, send)
	case URLStory:
		return s.tell(q, send)
	case RemoveURLs:
		return s.remove(q.Patterns, send)
	case PruneCache:
		return s.prune(q, send)
	case ClearCache:
		_, err := s.Cache.Prune(cache.Policy{All: true})
		return err
	}
	return fmt.Errorf("the running scrape is of another version, and does not know the question %q", q.Kind)
}

func (s *Service) answerOfRun(q Question, send func(Answer) error) error {
	run, err := s.choose(q)
	if err != nil {
		return err
	}
	status, err := s.status(run, q.Kind == RunStatus)
	if err == nil && q.Export != AsChosen {
		run, err = s.forExport(run, status, q.Export)
	}
	if err != nil {
		return err
	}
	if err := send(Answer{Status: status}); err != nil || q.Kind == RunStatus {
		return err
	}
	return sendItems(run, q, send)
}

// choose prefers the live run, then a real run to a trial, then the latest.
func (s *Service) choose(q Question) (store.View, error) {
	unfit := func(view store.View) bool {
		info := view.Info()
		return info.IsEarlier || (q.ByArgs && !maps.Equal(info.Args, q.Args)) || (q.Trial && !info.Trial)
	}
	if s.Live != nil && !unfit(s.Live) {
		return s.Live, nil
	}
	views, err := s.Store.Views()
	views = slices.DeleteFunc(views, unfit)
	if err != nil {
		return nil, err
	} else if len(views) == 0 {
		return nil, ErrNeverRun
	}
	if isTrial := func(view store.View) bool { return view.Info().Trial }; slices.ContainsFunc(views, func(v store.View) bool { return !isTrial(v) }) {
		views = slices.DeleteFunc(views, isTrial)
	}
	return slices.MaxFunc(views, func(a, b store.View) int { return lastActive(a).Compare(lastActive(b)) }), nil
}

func lastActive(view store.View) time.Time {
	return slices.MaxFunc([]time.Time{view.Info().Started, view.Info().Finished}, time.Time.Compare)
}
