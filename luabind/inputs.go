package luabind

import (
	"crypto/sha256"
	"encoding/hex"
	"hash/maphash"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"scrape/cache/codec"
	"scrape/runtime/engine/script"
	"scrape/runtime/web/secret"
)

// inputLog holds the variables and files that a script has read, which are part of it, and what it has mentioned.
type inputLog struct {
	mu sync.Mutex
	// hashes holds every input by its name, and news those that TakeNews has not given yet.
	hashes, news map[string]string
	// names holds the files' names by their absolute paths.
	names    map[string]string
	mentions []string
	// written holds the hashes of the paths that the script has written without having read them, each with whether
	// it has made the whole file.
	written map[uint64]bool
}

// mostInputs bounds what each run stores of them.
const mostInputs = 10_000

// absentInput is the hash of a variable that is not set, and of a file that cannot be read.
const absentInput = "absent"

var pathSeed = maphash.MakeSeed()

func newInputLog() *inputLog {
	return &inputLog{hashes: map[string]string{}, names: map[string]string{}, written: map[uint64]bool{}}
}

// TakeNews implements script.Files.
func (l *inputLog) TakeNews() (inputs map[string]string, mentions []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	inputs, mentions = l.news, l.mentions
	l.news, l.mentions = nil, nil
	return inputs, mentions
}

// HashInput implements script.Files.
func (l *inputLog) HashInput(name string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if hash, isRead := l.hashes[name]; isRead {
		return hash
	}
	return presentHash(name)
}

func presentHash(name string) string {
	if variable, isVariable := strings.CutPrefix(name, script.VariableInput); isVariable {
		if value, isSet := os.LookupEnv(variable); isSet {
			return codec.Hash([]byte(value))
		}
		return absentInput
	}
	path := strings.TrimPrefix(name, script.FileInput)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() { // a pipe can be read only once
		return absentInput
	}
	file, err := os.Open(path)
	if err != nil {
		return absentInput
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return absentInput
	}
	return hex.EncodeToString(sum.Sum(nil)[:16])
}

// set is called under the lock, and reports whether that is news.
func (l *inputLog) set(name, hash string) bool {
	if l.hashes[name] == hash {
		return false
	}
	if l.news == nil {
		l.news = map[string]string{}
	}
	l.hashes[name], l.news[name] = hash, hash
	return true
}

func (l *inputLog) mention(texts ...string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.mentions = append(l.mentions, texts...)
}

// readVariable returns the input's name.
func (l *inputLog) readVariable(variable, value string) string {
	name := script.VariableInput + variable
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.hashes[name] == "" {
		l.set(name, presentHash(name))
		l.mentions = append(l.mentions, value)
		secret.AddVariable(variable, value)
	}
	return name
}

func absolute(path string) string {
	full, _ := filepath.Abs(path) // without a working folder, the path cannot be opened either
	return full
}

// readFile returns the input's name, or "" for a file that the script has made itself. isFull says that there was no
// room for it.
func (l *inputLog) readFile(path string) (name string, isFull bool) {
	full := absolute(path)
	l.mu.Lock()
	defer l.mu.Unlock()
	isMade, isWritten := l.written[maphash.String(pathSeed, full)]
	name = l.names[full]
	if name != "" || isMade || len(l.hashes) >= mostInputs {
		return name, name == "" && !isMade
	}
	name = script.FileInput + filepath.Clean(path)
	l.names[full] = name
	if isWritten {
		l.set(name, script.OwnFile)
	} else {
		l.set(name, presentHash(name))
	}
	return name, false
}

// writeFile reports whether the script has read the file, and whether this is the first change to it since.
func (l *inputLog) writeFile(path string, makesWhole bool) (isInput, isNews bool) {
	full := absolute(path)
	l.mu.Lock()
	defer l.mu.Unlock()
	if name := l.names[full]; name != "" {
		return true, l.set(name, script.OwnFile)
	}
	if key := maphash.String(pathSeed, full); len(l.hashes) < mostInputs {
		l.written[key] = l.written[key] || makesWhole
	}
	return false, false
}

// runCommand takes the inputs that a command names for changed by it, and reports whether that is news.
func (l *inputLog) runCommand(command string) (isNews bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for full, name := range l.names {
		if l.hashes[name] != script.OwnFile && strings.Contains(command, filepath.Base(full)) {
			isNews = l.set(name, script.OwnFile)
		}
	}
	return isNews
}
