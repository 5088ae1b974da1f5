package script

import (
	"maps"
	"slices"

	"scrape/runtime/store"
)

// The kinds of RunMeta that hold a run's Version. Each is named for a file or variable, and has its hash.
const (
	SourceMeta = "source"
	InputMeta  = "input"
)

// Version is a script as a run found it: its files, and the other files and variables that it read.
type Version struct {
	Sources map[string]string `json:"sources"`
	Inputs  map[string]string `json:"inputs"`
}

// VersionOf returns the version that a run has recorded.
func VersionOf(run store.View) (version Version, err error) {
	if version.Sources, err = store.ReadMeta(run, SourceMeta); err == nil {
		version.Inputs, err = store.ReadMeta(run, InputMeta)
	}
	return version, err
}

// HasOwnFile reports whether the script writes a file that it reads.
func (f Version) HasOwnFile() bool {
	return slices.Contains(slices.Collect(maps.Values(f.Inputs)), OwnFile)
}

// Change says how a script's files now differ from the version, as in "the script was edited", or returns "".
func (f Version) Change(now Files) string {
	if edited := f.EditedSource(now); edited != "" {
		return edited + " was edited"
	}
	for _, name := range slices.Sorted(maps.Keys(f.Inputs)) {
		if f.Inputs[name] == OwnFile {
			continue
		}
		if hash := now.HashInput(name); hash != f.Inputs[name] && hash != OwnFile {
			return "the " + name + " has changed"
		}
	}
	return ""
}

// EditedSource names a file of the script that is no longer as in the version, or returns "".
func (f Version) EditedSource(now Files) string {
	loaded := now.Sources()
	for _, path := range slices.Sorted(maps.Keys(f.Sources)) {
		hash, isLoaded := loaded[path]
		if !isLoaded {
			hash = now.HashSource(path)
		}
		if hash != f.Sources[path] && path == MainSource {
			return "the script"
		} else if hash != f.Sources[path] {
			return path
		}
	}
	return ""
}
