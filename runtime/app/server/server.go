// Package server runs a folder of scripts on their schedules, and offers the dashboard, the API and the team cache.
// Each site has one goroutine, which alone starts its runs; so they never overlap, and no site can hold up another.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"scrape/cache"
	"scrape/luabind"
	"scrape/runtime/app"
	"scrape/runtime/engine/site"
	"scrape/runtime/fetch/retry"
	"scrape/runtime/fetch/team"
)

// Options say what to serve, and to whom.
type Options struct {
	// Session is what the runs are made in. If its sites are in a database, they use no team cache.
	Session *app.Session
	// Dir holds the scripts.
	Dir string
	// Parallel bounds the runs at once.
	Parallel int
	Access   Access
	// TeamMaxAge and TeamMaxSize bound the team cache.
	TeamMaxAge  time.Duration
	TeamMaxSize int64
}

type server struct {
	Options
	// root holds the sites' folders.
	root  string
	log   *slog.Logger
	team  *team.Store
	slots chan struct{}
	// running is held for reading by each run.
	running sync.RWMutex
	workers sync.WaitGroup

	mu    sync.Mutex
	sites map[string]*servedSite
	// files is each script as it was last read; it belongs to the goroutine that scans.
	files map[string]scriptFile
}

// lookEvery is how often files are read for changes, and the clock for runs that are due.
const lookEvery = 500 * time.Millisecond

// Serve works until ctx ends, and then stops its runs, which the next call resumes.
func Serve(ctx context.Context, listener net.Listener, opts Options) (err error) {
	s := &server{Options: opts, root: app.Root(opts.Session.Dir, opts.Dir), log: opts.Session.Options.Log, slots: make(chan struct{}, opts.Parallel), sites: map[string]*servedSite{}}
	closeTeam, err := s.openTeamCache()
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, closeTeam()) }()
	s.Access.sessions = openSessions(s.ownFolder(), s.Access.Token)
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	s.scan(ctx)
	web := &http.Server{
		Handler: s.handler(), ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 5 * time.Minute, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelDebug), BaseContext: func(net.Listener) context.Context { return ctx },
	}
	s.workers.Go(func() { stop(web.Serve(listener)) })
	s.workers.Go(func() { s.tidyUp(ctx) })
	s.log.Info("serving "+s.Dir+" at http://"+listener.Addr().String(), "sites", len(s.all()))
	for sleep(ctx, lookEvery) {
		s.scan(ctx)
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if web.Shutdown(grace) != nil {
		_ = web.Close()
	}
	s.workers.Wait()
	return context.Cause(ctx)
}

// sleep reports whether ctx has lasted.
func sleep(ctx context.Context, duration time.Duration) bool {
	return retry.Sleep(ctx, duration) == nil
}

func (s *server) ownFolder() string { return filepath.Join(s.root, ".commands", "serve") }

func (s *server) openTeamCache() (closeIt func() error, err error) {
	dir := s.ownFolder()
	if err := site.MakeFolder(dir); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, "LOCK"))
	if locked, err := lock.TryLock(); err != nil || !locked {
		return nil, cmp.Or(err, fmt.Errorf("another scrape serve is working in %s", s.root))
	}
	shared, err := cache.Open(filepath.Join(dir, "cache"))
	if err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	if shared.SetAside != nil {
		s.log.Warn(shared.SetAside.Error())
	}
	s.team = &team.Store{Cache: shared, Log: s.log}
	return func() error { return errors.Join(shared.Close(), lock.Unlock()) }, nil
}

// tidyUp keeps what the sites share from growing.
func (s *server) tidyUp(ctx context.Context) {
	pruned := lastPrune{Size: s.team.Cache.Size() / 2}
	for sleep(ctx, lookEvery) {
		s.team.DropExpiredClaims()
		size := s.team.Cache.Size()
		if size <= s.TeamMaxSize && !pruned.isDue(size, s.TeamMaxAge) {
			continue
		}
		policy := cache.Policy{FetchedBefore: time.Now().Add(-s.TeamMaxAge), MaxSize: s.TeamMaxSize / 10 * 7}
		result, err := s.team.Cache.Prune(policy)
		pruned = (lastPrune{time.Now(), result.After})
		if err != nil {
			s.log.Warn("the team cache is not pruned", "error", err.Error())
			sleep(ctx, 10*time.Minute)
		}
		if s.running.TryLock() {
			s.Session.Options.Gates.Forget(24 * time.Hour)
			s.running.Unlock()
		}
	}
}

func (s *server) all() []*servedSite {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedFunc(maps.Values(s.sites), func(a, b *servedSite) int { return strings.Compare(a.name, b.name) })
}

func (s *server) site(name string) *servedSite {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sites[name]
}

// scriptFile is a file of the folder. fault is why it cannot be a site as it stands.
type scriptFile struct {
	path, text, name string
	isLibrary        bool
	fault            error
}

func (s *server) readFile(path string) scriptFile {
	source, err := os.ReadFile(path)
	if known, isKnown := s.files[path]; isKnown && err == nil && known.text == string(source) && len(source) > 0 {
		return known
	}
	file := scriptFile{path: path, text: string(source), fault: err}
	if err == nil {
		script, compileErr := luabind.Compile(path, source)
		file.name, _ = luabind.NameOf(path, source) // the file's name will do
		file.fault, file.isLibrary = compileErr, compileErr == nil && script.IsLibrary()
	}
	file.name = cmp.Or(file.name, strings.TrimSuffix(filepath.Base(path), ".lua"))
	return file
}

// scan gives each site its script's present text, and starts the sites that are new.
func (s *server) scan(ctx context.Context) {
	entries, err := os.ReadDir(s.Dir)
	if err != nil { // as on a network drive: the sites carry on as they were
		s.log.Debug("the folder cannot be read", "error", err.Error())
		return
	}
	files, wanted, required := map[string]scriptFile{}, map[string]scriptFile{}, map[string]bool{}
	for _, site := range s.all() {
		for path := range site.snapshot().required {
			required[filepath.Clean(path)] = true
		}
	}
	for _, entry := range entries {
		path := filepath.Join(s.Dir, entry.Name())
		if filepath.Ext(path) != ".lua" || entry.IsDir() || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		file := s.readFile(path)
		files[path] = file
		if file.isLibrary || required[path] {
			continue
		}
		if first, isTaken := wanted[file.name]; isTaken { // whichever is the site already stays so
			if running := s.site(file.name); running != nil && running.snapshot().file.path == path {
				wanted[file.name], file, first = file, first, file
			}
			file.fault = duplicateError{filepath.Base(first.path), file.name}
			file.name = filepath.Base(file.path)
		}
		wanted[file.name] = file
	}
	s.files = files
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, file := range wanted {
		if s.sites[name] == nil {
			site := s.newSite(file)
			s.sites[name] = site
			s.workers.Go(func() { site.work(ctx) })
		}
	}
	for name, site := range s.sites {
		if !site.offer(wanted[name]) {
			delete(s.sites, name)
		}
	}
}

type duplicateError struct{ other, name string }

func (e duplicateError) Error() string {
	return fmt.Sprintf("%s is the site %s already; give this script a name of its own in site { }", e.other, e.name)
}
