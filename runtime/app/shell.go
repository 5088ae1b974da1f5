package app

import (
	"context"
	"io"

	"scrape/luabind"
	"scrape/runtime/engine"
	"scrape/runtime/engine/script"
	"scrape/runtime/engine/site"
)

// OpenShell returns a shell on a script's site, or with "" on a site of its own, and that site's folder. Values go to
// out, and afterRun is called each time that the engine has ended.
func (s *Session) OpenShell(path string, out io.Writer, afterRun func()) (shell *luabind.Shell, folder string, err error) {
	var compiled *luabind.Script
	opts := s.Options
	if path == "" {
		compiled, err = luabind.Compile("shell.lua", nil)
		opts.Site = &site.Site{Name: ".shell", Root: Root(s.Dir, ".")}
	} else {
		compiled, opts.Site, err = Compile(path, s.Dir)
	}
	if err != nil {
		return nil, "", err
	}
	opts.Sample = engine.Piecemeal()
	env := s.Environment(&opts)
	env.StartState = func(key string) ([]byte, error) {
		defer opts.Site.Close() // the site is free between two statements
		return opts.StartState(key)
	}
	if err := compiled.Load(context.Background(), env); err != nil {
		return nil, "", err
	}
	compiled.Close()
	env.Stderr = out
	return luabind.NewShell(compiled, env, func(ctx context.Context, statement script.Script) error {
		defer afterRun()
		summary, err := engine.Run(ctx, statement, &opts)
		if err != nil {
			return err
		}
		return summary.Stopped
	}), opts.Site.Dir(), nil
}
