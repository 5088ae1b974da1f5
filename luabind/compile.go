package luabind

import (
	"context"
	"io"
	"maps"

	"scrape/luabind/lua51"
	"scrape/luabind/source"
	"scrape/runtime/engine/script"
)

// Compile reads a script without running it. path names it, and its folder is where require looks.
func Compile(path string, text []byte) (s *Script, err error) {
	s = &Script{inputs: newInputLog()}
	if s.files, err = source.Read(path, text, api(), s.inputs.mention); err != nil {
		return nil, err
	}
	return s, nil
}

// NameOf returns the site's name even where the script is half edited and does not compile.
func NameOf(path string, text []byte) (string, error) { return source.NameOf(path, text, api()) }

// Name returns the site's name, which is known without running the script.
func (s *Script) Name() string { return s.files.Name }

// IsLibrary reports whether the file is one for other scripts to require.
func (s *Script) IsLibrary() bool { return s.files.Main.IsLibrary() }

// Sought returns the paths that require has tried, each with the text that was there, or "".
func (s *Script) Sought() map[string]string { return s.files.Sought() }

// bareVM returns one with the API, on which no script runs.
func (s *Script) bareVM() *lua51.VM {
	return (&Script{Environment: Environment{Stderr: io.Discard}, files: s.files}).newInstance().VM
}

// Check returns what shows without running the script. The error is that of a required file which does not compile.
func (s *Script) Check() (*source.Report, error) { return s.files.Check(s.bareVM()) }

// Preview makes Settings and Sought ready, in place of Load. A plain script's top level is its work, so that is only
// read, unless its schedule is computed.
func (s *Script) Preview(ctx context.Context, env Environment) error {
	report, err := s.Check()
	if err != nil {
		return err
	}
	if !report.MayHaveHandlers && report.Knows("schedule") && !report.HasFaultySetting {
		s.Environment, s.settings = env, report.Settings
		return s.applyOverrides()
	}
	defer s.Close()
	return s.Load(ctx, env)
}

// Pack implements script.Portable.
func (s *Script) Pack() (*script.Package, error) {
	packed, err := s.files.Pack(s.bareVM())
	if err == nil {
		packed.Overrides, packed.SettingFiles = s.Overrides, maps.Clone(s.settings.Files)
	}
	return packed, err
}

// Unpack is Compile for a script that Pack has packed.
func Unpack(packed *script.Package) (s *Script, err error) {
	s = &Script{inputs: newInputLog()}
	if s.files, err = source.Unpack(packed, api(), s.inputs.mention); err != nil {
		return nil, err
	}
	return s, nil
}
