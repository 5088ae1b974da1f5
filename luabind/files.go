package luabind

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
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"

	"scrape/cache/codec"
	"scrape/luabind/lua51"
	"scrape/runtime/engine/script"
	"scrape/runtime/engine/task"
	"scrape/runtime/web/charset"
)

// file is a compiled source file.
type file struct {
	// name is how messages refer to it.
	name   string
	text   string
	source []byte
	proto  *lua.FunctionProto
	// functions numbers those that are written in it.
	functions map[*lua.FunctionProto]int
	findings
}

// files are a script's sources. Each is read once, so that an edit cannot change a run that is under way.
type files struct {
	folder string
	// packed, if set, stands for the disk, and packedSettings for the files that settings name.
	packed, packedSettings map[string][]byte
	mu                     sync.Mutex
	byName                 map[string]*file
	// modules remembers which file each search of require has found.
	modules sync.Map
	// sought holds every path that require has tried, with what it read there.
	sought sync.Map
	hashes atomic.Pointer[map[string]string]
	// literals holds the strings that are written out in any of the files.
	literals sync.Map
	// functionGlobals holds those of all the files.
	functionGlobals sync.Map
	inputs          *inputLog
}

// Compile reads a script without running it. path names it, and its folder is where require looks.
func Compile(path string, source []byte) (*Script, error) {
	s := &Script{files: &files{folder: filepath.Dir(path), byName: map[string]*file{}, inputs: newInputLog()}}
	s.files.hashes.Store(&map[string]string{})
	var err error
	if s.main, err = s.files.add(filepath.Base(path), script.MainSource, source); err != nil {
		return nil, err
	}
	if s.name = s.main.siteName; s.name == "" {
		s.name = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	}
	if strings.Trim(s.name, ". ") == "" || strings.ContainsAny(s.name, "/\\\x00") {
		return nil, fmt.Errorf("%s: %q cannot be the site's name, since that names its folder", s.main.name, s.name)
	}
	return s, nil
}

func savedAs(source []byte) (saved charset.Charset, isUnicode bool) {
	if saved, isUnicode = charset.Unicode(source); isUnicode {
		return saved, true
	}
	return charset.Guess(source), utf8.Valid(source)
}

// NameOf returns the site's name even where the script is half edited and does not compile.
func NameOf(path string, source []byte) (string, error) {
	s, err := Compile(path, source)
	if inScript := (*task.ScriptError)(nil); errors.As(err, &inScript) {
		saved, _ := savedAs(source)
		naming := regexp.MustCompile(`\bsite\s*\(?\s*\{(?:[^{}]|\{[^{}]*\})*?\bname\s*=\s*("[^"\n]*"|'[^'\n]*')`)
		stub := ""
		if match := naming.FindStringSubmatch(saved.Decode(source)); match != nil {
			stub = "site { name = " + match[1] + " }"
		}
		s, err = Compile(path, []byte(stub))
	}
	if err != nil {
		return "", err
	}
	return s.name, nil
}

// add compiles a file; key is its path among the script's sources.
func (fs *files) add(name, key string, source []byte) (*file, error) {
	saved, isUnicode := savedAs(source)
	f := &file{name: name, text: saved.Decode(source), source: source}
	chunk, err := lua51.Parse(f.text, name)
	if err == nil {
		f.findings = instrument(chunk)
		f.proto, err = chunk.Compile()
		f.functions = chunk.Functions
	}
	if !isUnicode {
		f.warnings = append(f.warnings, fmt.Sprintf("%s is not UTF-8, and is read as %s; save it as UTF-8 to be sure", name, saved))
	}
	if syntax := (*lua51.SyntaxError)(nil); errors.As(err, &syntax) {
		return nil, &task.ScriptError{Message: err.Error() + f.syntaxCure(syntax), Detail: f.excerpt(syntax.Line)}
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
	fs.inputs.mention(f.mentions...)
	hashes := maps.Clone(*fs.hashes.Load())
	hashes[key] = codec.Hash(source)
	fs.hashes.Store(&hashes)
	return f, nil
}

// find returns the file for a module along a search path, or nil.
func (fs *files) find(module, searchPath string) (*file, error) {
	search := module + "\x00" + searchPath
	if known, found := fs.modules.Load(search); found {
		return known.(*file), nil
	}
	fs.mu.Lock()
	defer fs.mu.Unlock()
	var found *file
	for template := range strings.SplitSeq(searchPath, ";") {
		name := filepath.ToSlash(filepath.Clean(strings.ReplaceAll(template, "?", strings.ReplaceAll(module, ".", "/"))))
		if found = fs.byName[name]; found != nil {
			break
		}
		source, err := fs.read(name)
		if fs.sought.Store(fs.path(name), string(source)); err == nil {
			if found, err = fs.add(name, name, source); err != nil {
				return nil, err
			}
			break
		}
	}
	fs.modules.Store(search, found)
	return found, nil
}

func (fs *files) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(fs.folder, name)
}

func (fs *files) read(name string) ([]byte, error) {
	if fs.packed == nil {
		return os.ReadFile(fs.path(name))
	} else if source, isPacked := fs.packed[name]; isPacked {
		return source, nil
	}
	return nil, os.ErrNotExist
}

// Sources implements script.Files.
func (fs *files) Sources() map[string]string { return *fs.hashes.Load() }

// HashSource implements script.Files.
func (fs *files) HashSource(name string) string {
	source, err := fs.read(name)
	if err != nil {
		return ""
	}
	return codec.Hash(source)
}

// loaded returns the files read so far, by name.
func (fs *files) loaded() []*file {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	return slices.SortedFunc(maps.Values(fs.byName), func(a, b *file) int { return strings.Compare(a.name, b.name) })
}

// at returns a position's file, or an empty one.
func (fs *files) at(position lua51.Position) *file {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	return cmp.Or(fs.byName[position.Source], &file{})
}

func (fs *files) excerpt(position lua51.Position) string {
	return fs.at(position).excerpt(position.Line)
}

func (fs *files) errorAt(position lua51.Position, message string) error {
	return &task.ScriptError{Message: position.Prefix() + message, Detail: fs.excerpt(position)}
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// secretLiteral finds a string that is given a name such as password, and a URL's credentials however it is built.
var secretLiteral = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)((?:cookie|auth|pass|pw|token|secret|key|sig|appid)[\w"'\]-]*\s*=\s*["'])[^"']+|(//)[^/"'@\s]+(@)`)
})

// excerpt shows one line under an error, and so in the log.
func (f *file) excerpt(line int) string {
	text, exists := f.line(line)
	if !exists {
		return ""
	}
	return fmt.Sprintf("%4d | %.200s\n", line, secretLiteral().ReplaceAllString(text, "$1$2***$3"))
}

func (f *file) line(number int) (text string, exists bool) {
	lines := strings.Split(lineEnds.Replace(f.text), "\n")
	if number < 1 || number > len(lines) || f.text == "" {
		return "", false
	}
	return lines[number-1], true
}

// Sought returns the paths that require has tried, each with the text that was there, or "".
func (s *Script) Sought() map[string]string {
	texts := map[string]string{}
	for path, text := range s.files.sought.Range {
		texts[path.(string)] = text.(string)
	}
	return texts
}
