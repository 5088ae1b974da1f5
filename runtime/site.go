package runtime

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"scrape/cache"
	"scrape/runtime/store"
)

// Site is a site's folder, held by one process at a time. It is opened on first use, so that a script that does
// not load leaves nothing behind.
type Site struct {
	Name string
	// Root holds the folders of all sites.
	Root string

	lock  *flock.Flock
	store store.Store
	cache *cache.Cache
}

// Dir returns the site's folder.
func (s *Site) Dir() string { return filepath.Join(s.Root, s.Name) }

// Open locks the folder and opens its stores, unless that has been done.
func (s *Site) Open() error {
	if s.store != nil {
		return nil
	}
	if err := s.lockFolder(); err != nil {
		return err
	}
	cacheOpened := make(chan error, 1)
	go func() {
		var err error
		s.cache, err = cache.Open(filepath.Join(s.Dir(), "cache"))
		cacheOpened <- err
	}()
	var err error
	s.store, err = store.OpenBadger(filepath.Join(s.Dir(), "checkpoints"))
	if cacheErr := <-cacheOpened; err == nil {
		err = cacheErr
	}
	if err != nil {
		_ = s.Close() // the first fault is the one to report
	}
	return err
}

func (s *Site) lockFolder() error {
	if err := os.MkdirAll(s.Dir(), 0o700); err != nil {
		return fmt.Errorf("cannot create the site's folder (choose another with --dir): %w", err)
	}
	ignore := filepath.Join(s.Dir(), ".gitignore")
	if info, err := os.Stat(ignore); err != nil || info.Size() == 0 {
		if err := os.WriteFile(ignore, []byte("*\n"), 0o600); err != nil {
			return err
		}
	}
	lock := flock.New(filepath.Join(s.Dir(), "LOCK"))
	locked, err := lock.TryLock()
	if err != nil {
		return fmt.Errorf("cannot lock %s: %w", s.Dir(), err)
	}
	if !locked {
		return fmt.Errorf("%s is already running: another scrape holds %s; wait for it, or stop it", s.Name, s.Dir())
	}
	s.lock = lock
	return nil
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
