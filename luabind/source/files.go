package source

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"scrape/cache/codec"
	"scrape/luabind/lua51"
	"scrape/runtime/engine/script"
	"scrape/runtime/engine/settings"
	"scrape/runtime/engine/task"
)

// Files are a script's sources. Each is read once, so that an edit cannot change a run that is under way.
type Files struct {
	// Folder is where require looks, and Name is the site's.
	Folder, Name string
	Main         *File
	api          *API
	// packed, if set, stands for the disk, and packedSettings for the files that settings name.
	packed, packedSettings map[string][]byte
	mu                     sync.Mutex
	byName                 map[string]*File
	// modules remembers which file each search of require has found.
	modules sync.Map
	// sought holds every path that require has tried, with what it read there.
	sought sync.Map
	hashes atomic.Pointer[map[string]string]
	// literals holds the strings that are written out in any of the files.
	literals sync.Map
	// functionGlobals holds those of all the files.
	functionGlobals sync.Map
	// mention is given the literals that may name hosts.
	mention func(texts ...string)
}

// Read compiles a script. path names it, and its folder is where require looks. mention is given the texts in each
// file that may name hosts.
func Read(path string, source []byte, api *API, mention func(texts ...string)) (*Files, error) {
	fs := &Files{Folder: filepath.Dir(path), api: api, byName: map[string]*File{}, mention: mention}
	fs.hashes.Store(&map[string]string{})
	var err error
	if fs.Main, err = fs.add(filepath.Base(path), script.MainSource, source); err != nil {
		return nil, err
	}
	fs.Name = cmp.Or(fs.Main.SiteName, strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
	if strings.Trim(fs.Name, ". ") == "" || strings.ContainsAny(fs.Name, "/\\\x00") {
		return nil, fmt.Errorf("%s: %q cannot be the site's name, since that names its folder", fs.Main.Name, fs.Name)
	}
	return fs, nil
}

func noMention(...string) {}

// NameOf returns the site's name even where the script is half edited and does not compile.
func NameOf(path string, source []byte, api *API) (string, error) {
	fs, err := Read(path, source, api, noMention)
	if _, ok := errors.AsType[*task.ScriptError](err); ok {
		saved, _ := savedAs(source)
		naming := regexp.MustCompile(`\bsite\s*\(?\s*\{(?:[^{}]|\{[^{}]*\})*?\bname\s*=\s*("[^"\n]*"|'[^'\n]*')`)
		stub := ""
		if match := naming.FindStringSubmatch(saved.Decode(source)); match != nil {
			stub = "site { name = " + match[1] + " }"
		}
		fs, err = Read(path, []byte(stub), api, noMention)
	}
	if err != nil {
		return "", err
	}
	return fs.Name, nil
}

// add compiles a file; key is its path among the script's sources.
func (fs *Files) add(name, key string, source []byte) (*File, error) {
	saved, isUnicode := savedAs(source)
	f := &File{Name: name, Text: saved.Decode(source), source: source}
	chunk, err := lua51.Parse(f.Text, name)
	if err == nil {
		f.findings = instrument(chunk, fs.api)
		f.Proto, err = chunk.Compile()
		f.Functions = chunk.Functions
	}
	if !isUnicode {
		f.Warnings = append(f.Warnings, fmt.Sprintf("%s is not UTF-8, and is read as %s; save it as UTF-8 to be sure", name, saved))
	}
	if syntax, ok := errors.AsType[*lua51.SyntaxError](err); ok {
		return nil, &task.ScriptError{Message: err.Error() + f.SyntaxHint(syntax), Detail: f.excerpt(syntax.Line)}
	} else if err != nil {
		return nil, err
	}
	fs.byName[name] = f
	for _, text := range f.literals {
		fs.literals.Store(text, text)
	}
	for global, place := range f.functionGlobals {
		fs.functionGlobals.Store(global, place)
	}
	fs.mention(f.mentions...)
	hashes := maps.Clone(*fs.hashes.Load())
	hashes[key] = codec.Hash(source)
	fs.hashes.Store(&hashes)
	return f, nil
}

// Find returns the file for a module along a search path, or nil.
func (fs *Files) Find(module, searchPath string) (*File, error) {
	search := module + "\x00" + searchPath
	if known, found := fs.modules.Load(search); found {
		return known.(*File), nil
	}
	fs.mu.Lock()
	defer fs.mu.Unlock()
	var found *File
	for template := range strings.SplitSeq(searchPath, ";") {
		name := filepath.ToSlash(filepath.Clean(strings.ReplaceAll(template, "?", strings.ReplaceAll(module, ".", "/"))))
		found = fs.byName[name]
		if found != nil {
			break
		}
		source, err := fs.ReadFile(name)
		fs.sought.Store(fs.Path(name), string(source))
		if err == nil {
			if found, err = fs.add(name, name, source); err != nil {
				return nil, err
			}
			break
		}
	}
	fs.modules.Store(search, found)
	return found, nil
}

// Path returns where a file that the script names is.
func (fs *Files) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(fs.Folder, name)
}

// ReadFile reads a file that the script names, from the disk or from its package.
func (fs *Files) ReadFile(name string) ([]byte, error) {
	if fs.packed == nil {
		return os.ReadFile(fs.Path(name))
	} else if source, isPacked := fs.packed[name]; isPacked {
		return source, nil
	}
	return nil, os.ErrNotExist
}

// Sources implements script.Files.
func (fs *Files) Sources() map[string]string { return *fs.hashes.Load() }

// HashSource implements script.Files.
func (fs *Files) HashSource(name string) string {
	source, err := fs.ReadFile(name)
	if err != nil {
		return ""
	}
	return codec.Hash(source)
}

// loaded returns the files read so far, by name.
func (fs *Files) loaded() []*File {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	return slices.SortedFunc(maps.Values(fs.byName), func(a, b *File) int { return strings.Compare(a.Name, b.Name) })
}

// At returns a position's file, or an empty one.
func (fs *Files) At(position lua51.Position) *File {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	return cmp.Or(fs.byName[position.Source], &File{})
}

// Excerpt shows a position's line under an error, or returns "".
func (fs *Files) Excerpt(position lua51.Position) string {
	return fs.At(position).excerpt(position.Line)
}

// ErrorAt returns a *task.ScriptError that shows its line.
func (fs *Files) ErrorAt(position lua51.Position, message string) error {
	return &task.ScriptError{Message: position.Prefix() + message, Detail: fs.Excerpt(position)}
}

// Sought returns the paths that require has tried, each with the text that was there, or "".
func (fs *Files) Sought() map[string]string {
	texts := map[string]string{}
	for path, text := range fs.sought.Range {
		texts[path.(string)] = text.(string)
	}
	return texts
}

// SearchPath is where require looks, from the script's folder.
const SearchPath = "?.lua;?/init.lua"

// Literal returns a text as the script's own copy, if it is written out in any of the files.
func (fs *Files) Literal(text string) (written string, isWritten bool) {
	known, isWritten := fs.literals.Load(text)
	written, _ = known.(string)
	return written, isWritten
}

// AssignedInFunction returns a place at which a function assigns a global.
func (fs *Files) AssignedInFunction(global string) (place lua51.Position, isAssigned bool) {
	known, isAssigned := fs.functionGlobals.Load(global)
	place, _ = known.(lua51.Position)
	return place, isAssigned
}

// Settings returns the defaults for the script, with the files of its package if it has come in one.
func (fs *Files) Settings() *settings.Settings {
	own := settings.Default(fs.Folder)
	own.Files = maps.Clone(fs.packedSettings)
	if fs.packed == nil {
		own.Path = fs.Path(fs.Main.Name)
	}
	return own
}
