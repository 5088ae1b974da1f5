// Package site opens the stores of one site, in its folder or in a database, and keeps other processes out meanwhile.
package site

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"scrape/cache"
	"scrape/cache/kv"
	"scrape/runtime/engine/inspect"
	"scrape/runtime/fetch/polite"
	"scrape/runtime/store"
	"scrape/runtime/store/badger"
)

// Site is a site's folder, held by one process at a time. It is opened on first use, so that a script that does
// not load leaves nothing behind.
type Site struct {
	Name string
	// Root is the data folder. It holds the folders of all sites, some of them within a Group.
	Root, Group string
	// Remote, if set, has the stores in place of the folder.
	Remote Remote
	// IsPrivate says that no other process will ask about the site, so that a run opens no socket for them.
	IsPrivate bool

	// Store and Cache are nil unless the site is open.
	Store store.Store
	Cache cache.Store
	lock  *flock.Flock
	// damage is from cache.Cache.SetAside, until it has been taken.
	damage error
}

// Remote keeps sites in a database.
type Remote interface {
	// Open fails with ErrRunning if another has opened the site exclusively too. Otherwise it creates nothing, and
	// fails with inspect.ErrNeverRun for a site that is not there.
	Open(name string, exclusively bool) (store.Store, cache.Store, error)
}

// Dir returns the site's folder.
func (s *Site) Dir() string { return filepath.Join(s.Root, s.Group, s.Name) }

func (s *Site) cacheDir() string { return filepath.Join(s.Dir(), "cache") }

func (s *Site) checkpointDir() string { return filepath.Join(s.Dir(), "checkpoints") }

// Relative returns a path as seen from the folder that holds the site's, so that it stays the same when the project is moved.
func (s *Site) Relative(path string) string {
	root, rootErr := filepath.Abs(filepath.Dir(s.Dir()))
	absolute, pathErr := filepath.Abs(path)
	relative, err := filepath.Rel(root, absolute)
	if cmp.Or(rootErr, pathErr, err) != nil {
		return path
	}
	return filepath.ToSlash(relative)
}

// Open locks the folder and opens its stores, unless that has been done.
func (s *Site) Open() error {
	if s.Store != nil {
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
		opened, err := cache.Open(s.cacheDir())
		if err == nil {
			s.Cache, s.damage = opened, opened.SetAside
		}
		cacheOpened <- err
	}()
	var err error
	s.Store, err = badger.Open(s.checkpointDir())
	if cacheErr := <-cacheOpened; err == nil {
		err = cacheErr
	}
	if err != nil {
		_ = s.Close() // the first fault is the one to report
	}
	return err
}

// TakeDamage returns, once, the damage for which Open has set the cache aside.
func (s *Site) TakeDamage() error {
	damage := s.damage
	s.damage = nil
	return damage
}

func (s *Site) openRemote(exclusively bool) (err error) {
	s.Store, s.Cache, err = s.Remote.Open(s.Name, exclusively)
	return err
}

// Share opens a remote site's stores beside the process that holds it. Close must follow.
func (s *Site) Share() error { return s.openRemote(false) }

// Timetable opens the one that all sites in the data folder share, or returns nil for a remote site.
func (s *Site) Timetable() (*polite.Timetable, error) {
	if s.Remote != nil {
		return nil, nil
	}
	dir := filepath.Join(s.Root, ".hosts")
	if err := MakeFolder(dir); err != nil {
		return nil, err
	}
	return polite.OpenTimetable(filepath.Join(dir, "timetable"))
}

// BrowserProfile returns the folder for the browser's own files.
func (s *Site) BrowserProfile() (string, error) {
	if s.Remote != nil {
		return filepath.Join(os.TempDir(), "scrape-browser-"+rand.Text()), nil
	}
	return filepath.Abs(filepath.Join(s.Dir(), "browser"))
}

// Screenshots returns the folder for those of pages that have timed out.
func (s *Site) Screenshots() string { return filepath.Join(s.Dir(), "screenshots") }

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
	return s.takeLock()
}

func (s *Site) takeLock() error {
	lock := flock.New(filepath.Join(s.Dir(), lockFile))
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

const lockFile, lockPatience = "LOCK", 30 * time.Second

// ErrRunning says that another process holds a site.
var ErrRunning = errors.New("already running")

// CloseCache closes the cache ahead of the rest.
func (s *Site) CloseCache() error {
	open := s.Cache
	s.Cache = nil
	if open == nil {
		return nil
	}
	return open.Close()
}

func (s *Site) closeStores() error {
	err := s.CloseCache()
	if s.Store != nil {
		err = errors.Join(err, s.Store.Close())
	}
	s.Store = nil
	return err
}

// Compact closes a folder's stores, and has them give back the room of what was replaced or deleted. A disk that is
// too full for that is no error. Close must follow.
func (s *Site) Compact() error {
	if s.lock == nil {
		return nil
	} else if err := s.closeStores(); err != nil {
		return err
	}
	failures := []error{badger.Compact(s.checkpointDir()), cache.Compact(s.cacheDir())}
	return errors.Join(slices.DeleteFunc(failures, func(err error) bool {
		_, isFull := errors.AsType[*kv.LowSpaceError](err)
		return isFull
	})...)
}

// Close closes the stores and frees the folder.
func (s *Site) Close() error {
	err := s.closeStores()
	if s.lock != nil {
		err = errors.Join(err, s.lock.Unlock())
	}
	s.lock = nil
	return err
}
