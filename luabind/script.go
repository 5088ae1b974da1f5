// Package luabind runs scrapers written in Lua. It is the only package that knows Lua: a Script is the engine's
// script.Script, and each file named for a module binds that module to the engine's Task.
package luabind

import (
	"context"
	"io"
	"log/slog"
	"sync"
	"time"

	"scrape/luabind/source"
	"scrape/runtime/engine/frontier"
	"scrape/runtime/engine/script"
	"scrape/runtime/engine/settings"
	"scrape/runtime/engine/task"
	"scrape/runtime/fetch"
	"scrape/runtime/web/secret"
)

// Environment is what a script runs with.
type Environment struct {
	Args map[string]string
	// Overrides are KEY=VALUE settings that win over the script's.
	Overrides []string
	// StartState serves state.get where there is no task: while loading, and in blocked.
	StartState func(key string) ([]byte, error)
	World
	Log    *slog.Logger
	Stderr io.Writer
}

// World replaces what a script sees outside the engine. Nil functions mean the real clock and environment; a given
// clock also seeds the random numbers.
type World struct {
	Now       func() time.Time
	LookupEnv func(name string) (value string, isSet bool)
}

// Script is a Lua scraper. Compile reads it, and Load makes it ready to run.
type Script struct {
	Environment
	files  *source.Files
	inputs *inputLog

	settings *settings.Settings
	handlers []string
	hooks    task.Hooks
	// plain is the one run of a script with no handlers, which Load begins and Start carries on.
	plain *plainRun

	mu     sync.Mutex
	idle   []*instance
	models sync.Map
	// warned holds the warnings that are given once.
	warned sync.Map
	// handlerGlobals holds a place at which a handler has assigned each global.
	handlerGlobals sync.Map
}

// Settings implements script.Script.
func (s *Script) Settings() *settings.Settings { return s.settings }

// Plain implements script.Script.
func (s *Script) Plain() bool { return s.plain != nil }

// Hooks implements script.Script.
func (s *Script) Hooks() task.Hooks { return s.hooks }

// Files implements script.Script.
func (s *Script) Files() script.Files {
	return struct {
		*source.Files
		*inputLog
	}{s.files, s.inputs}
}

// Handlers lists the handlers' names.
func (s *Script) Handlers() []string { return s.handlers }

// plainRun is a script's first execution. It stops at its first use of the engine, by which time its settings
// are known, so that a plain script runs once and not once more for loading.
type plainRun struct {
	instance  *instance
	needsTask chan struct{}
	task      chan *task.Task
	done      chan error
}

// Load runs the script's top level, as far as it goes without the engine. Close must follow.
func (s *Script) Load(ctx context.Context, env Environment) error {
	s.Environment, s.settings = env, s.files.Settings()
	s.Stderr = secret.Writer{Out: env.Stderr}
	if err := s.applyOverrides(); err != nil {
		return err
	}
	s.warnOf(s.files.Main)
	first := &plainRun{needsTask: make(chan struct{}), task: make(chan *task.Task), done: make(chan error, 1)}
	in := s.newInstance()
	in.loading, first.instance = first, in
	go func() {
		first.done <- in.run(ctx, nil, func() error {
			s.handlers = in.handlerNames()
			return nil
		})
	}()
	defer s.files.NoteEmits(s.settings)
	select {
	case <-first.needsTask:
		s.plain, s.settings.Login = first, in.identifyLogin()
		return nil
	case err := <-first.done:
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if in.loadFault != nil {
			return in.loadFault
		}
		s.settings.Login = in.identifyLogin()
		if !in.hasHandlers() && !in.hasStart() && !in.failedToLoad(err) {
			first.done <- err
			s.plain, first.task = first, nil
			return nil
		}
		if err != nil {
			return err
		}
		return s.checkHandlers(in)
	}
}

// Close ends a plain script that was loaded and never started.
func (s *Script) Close() {
	if s.plain != nil && s.plain.task != nil {
		close(s.plain.task)
		<-s.plain.done //nolint:errcheck // it says only that the script was ended
	}
}

func (s *Script) applyOverrides() error { return s.settings.OverrideAll(s.Overrides) }

// checkHandlers finds, before any request is sent, the handlers that are named and not defined.
func (s *Script) checkHandlers(in *instance) error {
	if faults := s.files.CheckHandlers(s.handlers, in.hasStart(), len(s.settings.Start) > 0); len(faults) > 0 {
		return s.files.ErrorAt(faults[0].Position, faults[0].Message)
	}
	return nil
}

// Start implements script.Script.
func (s *Script) Start(t *task.Task) error {
	if s.plain != nil {
		if s.plain.task != nil {
			s.plain.task <- t
			s.plain.task = nil
		}
		return <-s.plain.done
	}
	for _, url := range s.settings.Start {
		request := fetch.Get(url)
		request.Render = s.settings.Render
		t.Visit(frontier.Visit{Request: request, Handler: "start"})
	}
	if len(s.settings.Start) > 0 {
		return nil
	}
	return s.withFreshVM(t.Context(), t, func(in *instance) error {
		_, err := in.call(in.hooks["start"])
		return err
	})
}

// Handle implements script.Script.
func (s *Script) Handle(t *task.Task, handler string, page *task.Page) error {
	if err := source.CheckHandler(handler, s.handlers); err != nil { // it was queued before an edit
		return &task.ScriptError{Message: err.Error()}
	}
	return s.withFreshVM(t.Context(), t, func(in *instance) error {
		in.page = page
		defer page.Recycle()
		function := in.L.GetField(in.on, handler)
		result, err := in.call(function, in.newPage(page))
		in.warnOfReturnedItem(function, result)
		return err
	})
}

// maxUses bounds what a reused VM can accumulate out of a script's sight, such as the keys of deleted globals.
const maxUses = 10_000

// withFreshVM loads the script on an idle VM, and then calls body.
func (s *Script) withFreshVM(ctx context.Context, t *task.Task, body func(*instance) error) error {
	var in *instance
	s.mu.Lock()
	if n := len(s.idle); n > 0 {
		in, s.idle = s.idle[n-1], s.idle[:n-1]
	}
	s.mu.Unlock()
	if in == nil {
		in = s.newInstance()
	}
	err := in.run(ctx, t, func() error { return body(in) })
	in.uses++
	if in.uses < maxUses {
		in.restore()
		s.mu.Lock()
		s.idle = append(s.idle, in)
		s.mu.Unlock()
	}
	return err
}

func (s *Script) warnOnce(key, message string) {
	if _, repeated := s.warned.LoadOrStore(key, true); !repeated {
		s.Log.Warn(message)
	}
}

func (s *Script) warnOf(f *source.File) {
	for _, warning := range f.Warnings {
		s.warnOnce(warning, warning)
	}
}
