package runtime

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"scrape/cache"
	"scrape/runtime/engine/inspect"
	"scrape/runtime/store"
	"scrape/runtime/store/badger"
)

// Site is a site's folder, held by one process at a time. It is opened on first use, so that a script that does
// not load leaves nothing behind.
type Site struct {
	Name string
	// Root holds the folders of all sites.
	Root string
	// Remote, if set, has the stores in place of the folder.
	Remote Remote

	lock  *flock.Flock
	store store.Store
	cache cache.Store
}

// Dir returns the site's folder.
func (s *Site) Dir() string { return filepath.Join(s.Root, s.Name) }

// relative returns a path as seen from the Root, so that it stays the same when the project is moved.
func (s *Site) relative(path string) string {
	root, rootErr := filepath.Abs(s.Root)
	absolute, pathErr := filepath.Abs(path)
	relative, err := filepath.Rel(root, absolute)
	if cmp.Or(rootErr, pathErr, err) != nil {
		return path
	}
	return filepath.ToSlash(relative)
}

// Open locks the folder and opens its stores, unless that has been done.
func (s *Site) Open() error {
	if s.store != nil {
		return nil
	}
	if s.Remote != nil {
		return s.openRemote(true)
	}
	if err := s.lockFolder(); err != nil {
		return err
	}
	cacheOpened := make(chan error, 1)
	go func() {
		opened, err := cache.Open(filepath.Join(s.Dir(), "cache"))
		if err == nil {
			s.cache = opened
		}
		cacheOpened <- err
	}()
	var err error
	s.store, err = badger.Open(filepath.Join(s.Dir(), "checkpoints"))
	if cacheErr := <-cacheOpened; err == nil {
		err = cacheErr
	}
	if err != nil {
		_ = s.Close() // the first fault is the one to report
	}
	return err
}

func (s *Site) openRemote(exclusively bool) (err error) {
	s.store, s.cache, err = s.Remote.Open(s.Name, exclusively)
	return err
}

// Share opens a remote site's stores beside the process that holds it. Close must follow.
func (s *Site) Share() error { return s.openRemote(false) }

func (s *Site) browserProfile() (string, error) {
	if s.Remote != nil {
		return filepath.Join(os.TempDir(), "scrape-browser-"+rand.Text()), nil
	}
	return filepath.Abs(filepath.Join(s.Dir(), "browser"))
}

// MakeFolder makes sure of a folder that only its owner can read, and git ignores.
func MakeFolder(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("cannot create the site's folder (choose another with --dir): %w", err)
	}
	ignore := filepath.Join(dir, ".gitignore")
	if info, err := os.Stat(ignore); err != nil || info.Size() == 0 {
		return os.WriteFile(ignore, []byte("*\n"), 0o600)
	}
	return nil
}

func (s *Site) lockFolder() error {
	if err := MakeFolder(s.Dir()); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(s.Dir(), "LOCK"))
	// A holder that does not answer is only looking at the site, or is starting or ending its run.
	for deadline := time.Now().Add(lockPatience); ; time.Sleep(10 * time.Millisecond) {
		locked, err := lock.TryLock()
		switch {
		case err != nil:
			return fmt.Errorf("cannot lock %s: %w", s.Dir(), err)
		case locked:
			s.lock = lock
			return nil
		case inspect.Answers(s.Dir()) || time.Now().After(deadline):
			return fmt.Errorf("%s is %w: another scrape holds %s; wait for it, or stop it", s.Name, ErrRunning, s.Dir())
		}
	}
}

const lockPatience = 30 * time.Second

// ErrRunning says that another process holds a site.
var ErrRunning = errors.New("already running")

// Ask answers a question about the site, through the process that is running it if there is one. It holds the site
// only during the call, and creates nothing for one that has never run.
func (s *Site) Ask(question inspect.Question, receive func(inspect.Answer) error) error {
	if s.Remote != nil {
		if err := s.Share(); err != nil {
			return err
		}
		return cmp.Or((&inspect.Service{Store: s.store, Cache: s.cache}).Answer(question, receive), s.Close())
	}
	if _, err := os.Stat(s.Dir()); errors.Is(err, fs.ErrNotExist) {
		return inspect.ErrNeverRun
	}
	for asked := time.Now(); ; {
		err := s.answer(question, receive)
		if !errors.Is(err, ErrRunning) {
			return err
		}
		if remoteErr := inspect.Ask(s.Dir(), question, receive); !errors.Is(remoteErr, inspect.ErrNoAnswer) {
			return remoteErr
		} else if time.Since(asked) > lockPatience {
			return err
		}
	}
}

func (s *Site) answer(question inspect.Question, receive func(inspect.Answer) error) (err error) {
	defer func() { err = cmp.Or(err, s.Close()) }()
	if question.Kind == inspect.ClearCache {
		if err := s.lockFolder(); err != nil {
			return err
		}
		return cache.Clear(filepath.Join(s.Dir(), "cache"))
	}
	if err := s.Open(); err != nil {
		return err
	}
	return (&inspect.Service{Store: s.store, Cache: s.cache}).Answer(question, receive)
}

// closeCache closes the cache ahead of the rest.
func (s *Site) closeCache() error {
	open := s.cache
	if s.cache = nil; open == nil {
		return nil
	}
	return open.Close()
}

// Close closes the stores and frees the folder.
func (s *Site) Close() error {
	err := s.closeCache()
	if s.store != nil {
		err = errors.Join(err, s.store.Close())
	}
	if s.lock != nil {
		err = errors.Join(err, s.lock.Unlock())
	}
	s.store, s.lock = nil, nil
	return err
}
