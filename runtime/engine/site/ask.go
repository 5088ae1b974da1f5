package site

import (
	"cmp"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"scrape/cache"
	"scrape/cache/kv"
	"scrape/runtime/engine/inspect"
	"scrape/runtime/fetch/polite"
	"scrape/runtime/store"
	"scrape/runtime/store/badger"
)

// Ask answers a question about the site, through the process that is running it if there is one. It holds the site
// only during the call, and creates nothing for one that has never run. After all that is readable of a damaged store,
// the error is a *kv.DamageError.
func (s *Site) Ask(question inspect.Question, receive func(inspect.Answer) error) error {
	if s.Remote != nil {
		if err := s.Share(); err != nil {
			return err
		}
		err := (&inspect.Service{Store: s.Store, Cache: s.Cache}).Answer(question, receive)
		closeErr := s.Close()
		return cmp.Or(err, closeErr)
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
	switch question.Kind {
	case inspect.ClearCache:
		if err := s.takeLock(); err != nil {
			return err
		}
		return kv.Remove(s.cacheDir())
	case inspect.RemoveURLs, inspect.PruneCache:
		if err := s.Open(); err != nil {
			return err
		}
		return (&inspect.Service{Store: s.Store, Cache: s.Cache}).Answer(question, receive)
	}
	return s.read(question, receive)
}

// read answers without writing anything, so that it works on a disk that is full or read-only.
func (s *Site) read(question inspect.Question, receive func(inspect.Answer) error) error {
	err := s.takeLock()
	if _, statErr := os.Stat(filepath.Join(s.Dir(), lockFile)); err != nil && statErr == nil { // if there is none, nobody holds it
		return err
	}
	checkpoints, damage, err := badger.OpenReadOnly(s.checkpointDir())
	if err != nil {
		return err
	}
	service := &inspect.Service{Store: checkpoints}
	if question.Kind != inspect.RunStatus && question.Kind != inspect.RunItems {
		pages, err := cache.OpenReadOnly(s.cacheDir())
		if err != nil {
			return err
		}
		service.Cache = pages
		if question.Kind != inspect.URLStory {
			damage = pages.Damage
		}
	}
	err = service.Answer(question, receive)
	if errors.Is(err, inspect.ErrNeverRun) || errors.Is(err, inspect.ErrNoGoodRun) { // its record may be what is lost
		return cmp.Or(damage(), err)
	}
	return cmp.Or(err, damage())
}

// AnswerBeside answers other processes' questions while this one works on a run, until the returned function is
// called. A remote site needs nobody to answer for it, and nor does one that IsPrivate.
func (s *Site) AnswerBeside(run store.View, waits func() []polite.Wait, log *slog.Logger) (stop func()) {
	if s.Remote != nil || s.IsPrivate {
		return func() {}
	}
	stop, err := (&inspect.Service{Store: s.Store, Cache: s.Cache, Live: run, Waits: waits}).Listen(s.Dir())
	if err != nil {
		log.Warn("status, export and cache will not work until this run ends", "error", err.Error())
		return func() {}
	}
	return stop
}
