// Package app is what a user can do, whatever the interface: locate and load a script, run it, download a list,
// export, inspect, and learn. The command line, the server and the workbench are built on it. It prints nothing, and
// knows no flags.
package app

import (
	"io"
	"slices"

	"scrape/luabind"
	"scrape/runtime/demosite"
	"scrape/runtime/engine"
	"scrape/runtime/engine/cluster"
	"scrape/runtime/engine/settings"
	"scrape/runtime/fetch/polite"
	"scrape/runtime/fetch/team"
)

// Session is what the runs of one command share: the log, the host gates, the practice site and any cluster.
type Session struct {
	// Options is the template for the runs.
	Options engine.Options
	// Dir, if not "", holds the sites' folders.
	Dir string
	// Overrides are KEY=VALUE settings that win over a script's.
	Overrides []string
	// Stderr gets what scripts print.
	Stderr io.Writer

	practice demosite.Server
	// cluster is nil unless the sites are in a database.
	cluster *cluster.Cluster
}

// Open readies a session whose exported fields are set. Close must follow.
func (s *Session) Open() {
	s.Options.Gates, s.Options.Network.Builtin = &polite.Gates{}, s.practice.Address
}

// Close frees what the session holds. All its runs must have ended.
func (s *Session) Close() {
	if s.cluster != nil {
		s.cluster.Close()
	}
	s.practice.Close()
}

// With returns a session that shares all with an open one, and has further overrides. It is neither opened nor closed.
func (s *Session) With(overrides ...string) *Session {
	return &Session{Options: s.Options, Dir: s.Dir, Overrides: slices.Concat(s.Overrides, overrides), Stderr: s.Stderr}
}

// Environment returns what a script is loaded with, for a run with these options.
func (s *Session) Environment(opts *engine.Options) luabind.Environment {
	return luabind.Environment{Args: opts.Args, Overrides: s.Overrides, StartState: opts.StartState, Log: opts.Log, Stderr: s.Stderr}
}

// Settings returns the defaults for a script in a folder, with the session's overrides.
func (s *Session) Settings(folder string) (*settings.Settings, error) {
	own := settings.Default(folder)
	return own, own.OverrideAll(s.Overrides)
}

// UseTeamCache has the session's runs share their pages through the server at a URL.
func (s *Session) UseTeamCache(url, token string) (err error) {
	s.Options.Shared, err = team.NewClient(url, token, s.Options.Log)
	return err
}
