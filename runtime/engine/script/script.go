// Package script is the contract between the engine and a scraper. The package luabind implements it for Lua, and
// urllist for a list of URLs.
package script

import (
	"scrape/runtime/engine/settings"
	"scrape/runtime/engine/task"
)

// Script is a loaded scraper. Its methods may be called concurrently, and each call starts afresh.
type Script interface {
	Settings() *settings.Settings
	Hooks() task.Hooks
	// Plain reports whether the script has no handlers, so that Start is all of it.
	Plain() bool
	// Start queues the first pages, or runs a plain script from top to bottom.
	Start(t *task.Task) error
	// Handle runs a handler on a page.
	Handle(t *task.Task, handler string, page *task.Page) error
	// Files returns what the script is made of.
	Files() Files
}

// Files is the text of a script and all else that it reads, by which a run notices that it has changed.
type Files interface {
	// Sources returns the files loaded so far, by their path from the script's folder, each with its codec.Hash.
	// The caller must not change the map.
	Sources() map[string]string
	// HashSource returns the codec.Hash of a file that may not have been loaded, or "" if it is unreadable.
	HashSource(path string) string
	// TakeNews returns what is new since it was last called: the variables and other files that the script has read,
	// each with its HashInput, and the texts in it or in its variables that may name hosts.
	TakeNews() (inputs map[string]string, mentions []string)
	// HashInput identifies the present contents of such a variable or file.
	HashInput(name string) string
}

// MainSource is the script's own path among its Sources, whatever its file is called.
const MainSource = "."

// The name of an input is one of these and the variable's name or the file's path.
const (
	VariableInput = "variable "
	FileInput     = "file "
)

// OwnFile is the hash of an input that the script writes too, so that a change in it says nothing.
const OwnFile = "own"

// NoFiles are the Files of a script that is written in Go.
type NoFiles struct{}

// Sources implements Files.
func (NoFiles) Sources() map[string]string { return nil }

// HashSource implements Files.
func (NoFiles) HashSource(string) string { return "" }

// TakeNews implements Files.
func (NoFiles) TakeNews() (map[string]string, []string) { return nil, nil }

// HashInput implements Files.
func (NoFiles) HashInput(string) string { return "" }

// Portable is a Script that can be sent to other machines.
type Portable interface{ Pack() (*Package, error) }

// Package is a script with the files that it needs, by their paths. It is stored as JSON, as part of the database's
// schema.
type Package struct {
	Main         string            `json:"main"`
	Sources      map[string][]byte `json:"sources"`
	Overrides    []string          `json:"overrides"`
	SettingFiles map[string][]byte `json:"setting_files"`
}
