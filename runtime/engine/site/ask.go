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
	"scrape/runtime/engine/inspect"
	"scrape/runtime/fetch/polite"
	"scrape/runtime/store"
)

// Ask answers a question about the site, through the process that is running it if there is one. It holds the site
// only during the call, and creates nothing for one that has never run.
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
	if question.Kind == inspect.ClearCache {
		if err := s.lockFolder(); err != nil {
			return err
		}
		return cache.Clear(filepath.Join(s.Dir(), "cache"))
	}
	if err := s.Open(); err != nil {
		return err
	}
	return (&inspect.Service{Store: s.Store, Cache: s.Cache}).Answer(question, receive)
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
