package server

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"scrape/cache/codec"
	"scrape/luabind"
	"scrape/runtime/app/logging"
	"scrape/runtime/engine"
	"scrape/runtime/engine/settings"
	"scrape/runtime/engine/site"
	"scrape/runtime/engine/task"
	"scrape/runtime/web/secret"
)

// servedSite is one script with its runs.
type servedSite struct {
	*server
	name string
	log  *slog.Logger
	tail logTail
	// wake and post rouse the goroutine that runs, and the one that sends alerts.
	wake, post chan struct{}

	mu sync.Mutex
	siteState
	ledger ledger
}

// siteState is what a site has in memory only.
type siteState struct {
	// file is the script as the folder last had it.
	file scriptFile
	// serving and required are from the last load that worked, and fault is why the latest has not.
	serving  settings.Serving
	required map[string]string
	fault    error
	loaded   bool
	// datasets are those of the latest load or run.
	datasets settings.Datasets
	// asked is a run that a person wants. stop is set from a run's beginning, and progress once it has a slot.
	asked    Trigger
	stop     context.CancelCauseFunc
	progress *engine.Progress
	// stopLoading is set while the script's top level runs.
	stopLoading context.CancelFunc
	// goneSince is when the file was first missed.
	goneSince time.Time
	retired   bool
}

func (s *server) newSite(file scriptFile) *servedSite {
	site := &servedSite{server: s, name: file.name, wake: make(chan struct{}, 1), post: make(chan struct{}, 1), siteState: siteState{file: file}}
	site.log = slog.New(slog.NewMultiHandler(s.log.With("site", file.name).Handler(), logging.New(logging.Options{Console: &site.tail}).Handler()))
	return site
}

func signal(channel chan struct{}) {
	select {
	case channel <- struct{}{}:
	default:
	}
}

func (s *servedSite) snapshot() siteState {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.siteState
}

func (s *servedSite) locked(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

// record changes the ledger, and saves it. Without the file the server carries on from memory.
func (s *servedSite) record(change func(*ledger)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.ledger)
	s.save()
}

// save is called under the lock.
func (s *servedSite) save() {
	if err := s.ledger.write(s.folder().Dir()); err != nil {
		s.log.Error("the record of runs is not saved", "error", err.Error())
	}
}

// folder returns a handle of its own on the site's stores.
func (s *servedSite) folder() *site.Site {
	return &site.Site{Name: s.name, Root: s.root, Remote: s.Session.Remote()}
}

// offer passes on the script's present state, and reports whether the site is still there. A file with no path
// is gone, though editors remove one for a moment while they save it.
func (s *servedSite) offer(file scriptFile) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	isEdited := file.path != "" && !sameFile(s.file, file)
	if file.path != "" {
		s.file, s.goneSince = file, time.Time{}
	} else if s.goneSince.IsZero() {
		s.goneSince = time.Now()
	}
	if s.isGone() && s.stop != nil {
		s.stop(&task.Stop{Reason: "its script was removed", Planned: true})
	}
	if isEdited || s.isGone() {
		signal(s.wake)
		if s.stopLoading != nil {
			s.stopLoading()
		}
	}
	return !s.retired
}

func (s *siteState) isGone() bool {
	return !s.goneSince.IsZero() && time.Since(s.goneSince) > lookEvery
}

// version identifies the text of the script and of the files that it requires.
func (s *siteState) version(file scriptFile) string {
	text := file.text
	for _, path := range slices.Sorted(maps.Keys(s.required)) {
		text += "\x00" + s.required[path]
	}
	return codec.Hash([]byte(text))
}

func sameFile(a, b scriptFile) bool {
	return a.path == b.path && a.text == b.text && faultText(a.fault) == faultText(b.fault)
}

func faultText(err error) string {
	if inScript, ok := errors.AsType[*task.ScriptError](err); ok {
		return cleanLines(strings.TrimSpace(inScript.Message + "\n" + inScript.Detail))
	} else if err != nil {
		return cleanLines(err.Error())
	}
	return ""
}

func cleanLines(text string) string {
	lines := strings.Split(secret.Mask(text), "\n")
	for i, line := range lines {
		lines[i] = logging.Clean(line)
	}
	return strings.Join(lines, "\n")
}

// reloadBrokenEvery lets a script recover from a fault outside it, such as a missing cookie file.
const reloadBrokenEvery = 10 * time.Second

func (s *servedSite) work(ctx context.Context) {
	ctx, end := context.WithCancel(ctx)
	defer end()
	s.workers.Go(func() { s.sendAlerts(ctx) })
	var seen scriptFile
	var loadedAt time.Time
	for ctx.Err() == nil {
		state := s.snapshot()
		if state.isGone() {
			s.log.Info("the script is gone")
			s.locked(func() { s.retired = true })
			return
		}
		if !sameFile(seen, state.file) || anyEdited(state.required) || (state.fault != nil && time.Since(loadedAt) > reloadBrokenEvery) {
			seen, loadedAt = state.file, time.Now()
			if !s.reload(ctx, state.file) {
				seen = scriptFile{}
				continue
			}
		}
		wait := lookEvery
		if trigger, due := s.due(); trigger != "" && !due.After(time.Now()) {
			s.run(ctx, seen, trigger)
			continue
		} else if trigger != "" {
			wait = min(wait, time.Until(due))
		}
		select {
		case <-time.After(wait):
		case <-s.wake:
		case <-ctx.Done():
		}
	}
}

func anyEdited(files map[string]string) bool {
	for path, text := range files {
		if content, _ := os.ReadFile(path); string(content) != text {
			return true
		}
	}
	return false
}

func (s *servedSite) options() *engine.Options {
	opts := s.Session.Options
	opts.Site, opts.Log, opts.Beside = s.folder(), s.log, s.Parallel-1
	if s.Session.Remote() == nil {
		opts.Shared = s.team
	}
	return &opts
}

// reload learns the script's schedule, or that it is broken, unless an edit cuts that short.
func (s *servedSite) reload(ctx context.Context, file scriptFile) (isDone bool) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s.locked(func() { s.stopLoading = cancel })
	defer s.locked(func() { s.stopLoading = nil })
	var script *luabind.Script
	err := s.openLedger()
	if err == nil {
		err = file.fault
	}
	if err == nil {
		opts := s.options()
		if script, err = luabind.Compile(file.path, []byte(file.text)); err == nil {
			err = errors.Join(script.Preview(ctx, s.Session.Environment(opts)), opts.Site.Close())
		}
	}
	if ctx.Err() != nil {
		return false
	}
	before := s.snapshot()
	s.locked(func() {
		s.fault, s.loaded, s.required = err, true, nil
		if script != nil {
			s.required = script.Sought()
		}
		if err == nil {
			s.serving, s.datasets = script.Settings().Serving, script.Settings().Datasets
		} else {
			s.asked = ""
		}
	})
	switch {
	case err == nil:
		s.adoptSchedule()
		if len(script.Settings().Serving.Notify) > 0 || len(script.Handlers()) > 0 { // a plain script's may be computed, and known only from its runs
			s.adoptWebhooks()
		}
		if before.loaded {
			s.log.Info("the script is loaded anew")
		}
	case faultText(err) != faultText(before.fault):
		headline, detail, _ := strings.Cut(faultText(err), "\n")
		s.log.Error("the script is broken: "+headline, task.DetailKey, detail)
		if len(s.ledger.Webhooks) > 0 && !s.ledger.IsBroken {
			s.record(func(l *ledger) {
				l.IsBroken = true
				l.Watch.noteBroken()
				s.alert(l, brokenEvent, headline, nil)
			})
		}
	}
	signal(s.post)
	return true
}

func (s *servedSite) adoptWebhooks() {
	var webhooks []string
	for _, url := range s.snapshot().serving.Notify {
		webhooks = append(webhooks, url.String())
	}
	if !slices.Equal(webhooks, s.ledger.Webhooks) || s.ledger.IsBroken {
		s.record(func(l *ledger) { l.Webhooks, l.IsBroken = webhooks, false })
	}
}

func (s *servedSite) openLedger() (err error) {
	s.locked(func() {
		if s.ledger.Format == 0 {
			s.ledger, err = readLedger(s.folder().Dir())
		}
	})
	return err
}

// adoptSchedule starts a new cron line from now, so that it owes no run for the time before it was written.
func (s *servedSite) adoptSchedule() {
	plan, text := s.snapshot().serving.Schedule, ""
	if plan != nil {
		text = plan.Text
	}
	if text == s.ledger.Schedule {
		return
	}
	s.record(func(l *ledger) {
		l.Schedule, l.Mark = text, time.Now()
		if plan != nil && plan.Every > 0 {
			l.Mark = (time.Time{})
			if l.last() != nil {
				l.Mark = l.last().Started
			}
		}
	})
}

// due returns the next run and its time, or "" for none.
func (s *servedSite) due() (Trigger, time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.fault != nil || !s.loaded || !s.goneSince.IsZero():
		return "", time.Time{}
	case s.ledger.Current != nil:
		return s.ledger.Current.Trigger, time.Time{}
	case s.asked != "":
		return s.asked, time.Time{}
	case s.serving.Schedule != nil:
		return BySchedule, s.nextScheduled()
	}
	return "", time.Time{}
}

// nextScheduled is called under the lock. However many runs were missed, it is the time of the first.
func (s *servedSite) nextScheduled() time.Time {
	if now := time.Now(); s.ledger.Mark.After(now) { // the clock was set back
		s.ledger.Mark = now
	}
	return s.serving.Schedule.Next(s.ledger.Mark)
}

// logTail keeps a site's latest log records.
type logTail struct {
	mu      sync.Mutex
	records []string
}

func (t *logTail) Write(record []byte) (int, error) {
	const most, longest = 100, 2000
	t.mu.Lock()
	defer t.mu.Unlock()
	t.records = append(t.records[max(0, len(t.records)+1-most):], strings.TrimSuffix(string(record[:min(len(record), longest)]), "\n"))
	return len(record), nil
}

func (t *logTail) all() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return append([]string{}, t.records...)
}
