package luabind

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"scrape/runtime/engine/script"
	"scrape/runtime/extract/entity"
)

// mostPacked bounds the files that are packed on the chance that a script requires them.
const mostPacked = 1000

// Pack implements script.Portable, with the entity models that the script names. Where a name for require is computed, it takes every Lua file under the folder.
func (s *Script) Pack() (*script.Package, error) {
	twin, err := Compile(s.files.path(s.main.name), s.main.source)
	if err != nil {
		return nil, err
	}
	k, err := twin.check()
	if err != nil {
		return nil, err
	}
	sources := map[string][]byte{}
	if k.computedRequires > 0 || s.main.names["package"] {
		if sources, err = luaFilesUnder(s.files.folder); err != nil {
			return nil, err
		}
	}
	for _, f := range append(twin.files.loaded(), s.files.loaded()...) {
		sources[f.name] = f.source
	}
	for literal := range twin.files.literals.Range {
		if path := literal.(string); isModelFile(s.files.path(path)) {
			if sources[path], err = s.files.read(path); err != nil {
				return nil, err
			}
		}
	}
	return &script.Package{Main: s.main.name, Sources: sources, Overrides: s.Overrides, SettingFiles: maps.Clone(s.settings.Files)}, nil
}

func isModelFile(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, 64)
	_, _ = file.Read(start) // what cannot be read is no model
	return entity.IsModel(start)
}

func luaFilesUnder(folder string) (map[string][]byte, error) {
	sources := map[string][]byte{}
	return sources, fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil, entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case len(sources) == mostPacked:
			return errors.New("the script computes a name for require, and its folder has too many Lua files to send them all to the workers")
		case !entry.IsDir() && filepath.Ext(name) == ".lua":
			sources[name], err = os.ReadFile(filepath.Join(folder, name))
		}
		return err
	})
}

// Unpack compiles a script that Pack has packed. It requires nothing from the disk.
func Unpack(p *script.Package) (*Script, error) {
	s, err := Compile(p.Main, p.Sources[p.Main])
	if err == nil {
		s.files.packed, s.files.packedSettings = p.Sources, p.SettingFiles
	}
	return s, err
}
