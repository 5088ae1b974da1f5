package source

import (
	"errors"
	iofs "io/fs"
	"os"
	"path/filepath"
	"strings"

	"scrape/luabind/lua51"
	"scrape/runtime/engine/script"
	"scrape/runtime/extract/entity"
)

// mostPacked bounds the files that are packed on the chance that a script requires them.
const mostPacked = 1000

// Pack returns the script's files, with the entity models that it names. Where a name for require is computed, it takes
// every Lua file under the folder. vm is as for Check.
func (fs *Files) Pack(vm *lua51.VM) (*script.Package, error) {
	twin, err := Read(fs.Path(fs.Main.Name), fs.Main.source, fs.api, noMention) // so that the run's own sources do not grow
	if err != nil {
		return nil, err
	}
	report, err := twin.Check(vm)
	if err != nil {
		return nil, err
	}
	sources := map[string][]byte{}
	if report.computesRequires || fs.Main.Names["package"] {
		if sources, err = luaFilesUnder(fs.Folder); err != nil {
			return nil, err
		}
	}
	for _, f := range append(twin.loaded(), fs.loaded()...) {
		sources[f.Name] = f.source
	}
	for literal := range twin.literals.Range {
		if path := literal.(string); isModelFile(fs.Path(path)) {
			if sources[path], err = fs.ReadFile(path); err != nil {
				return nil, err
			}
		}
	}
	return &script.Package{Main: fs.Main.Name, Sources: sources}, nil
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
	return sources, iofs.WalkDir(os.DirFS(folder), ".", func(name string, entry iofs.DirEntry, err error) error {
		switch {
		case err != nil, entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return iofs.SkipDir
		case len(sources) == mostPacked:
			return errors.New("the script computes a name for require, and its folder has too many Lua files to send them all to the workers")
		case !entry.IsDir() && filepath.Ext(name) == ".lua":
			sources[name], err = os.ReadFile(filepath.Join(folder, name))
		}
		return err
	})
}

// Unpack is Read for a script that Pack has packed. It requires nothing from the disk.
func Unpack(p *script.Package, api *API, mention func(texts ...string)) (*Files, error) {
	fs, err := Read(p.Main, p.Sources[p.Main], api, mention)
	if err == nil {
		fs.packed, fs.packedSettings = p.Sources, p.SettingFiles
	}
	return fs, err
}
