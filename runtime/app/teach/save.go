package teach

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"scrape/cache/atomicfile"
)

// saving is how a save has ended. With Conflicts, nothing is written.
type saving struct {
	Message string `json:"message"`
	IsGood  bool   `json:"good"`
	// Conflicts are the files whose contents are not from this sitting.
	Conflicts []string `json:"conflicts"`
}

func (s *Server) isSaved() bool {
	files, err := s.lesson.files()
	return err == nil && maps.EqualFunc(files, s.saved, bytes.Equal)
}

func (s *Server) save(mayReplace bool) (saving, error) {
	s.mu.Lock()
	result, err := s.write(mayReplace)
	more := s.lesson.afterSaving()
	s.mu.Unlock()
	if err == nil && result.Conflicts == nil && more != nil {
		s.site.Lock()
		defer s.site.Unlock()
		message, isGood := more(s.ctx)
		result.Message, result.IsGood = result.Message+"\n"+message, isGood
	}
	return result, err
}

func (s *Server) write(mayReplace bool) (result saving, err error) {
	files, err := s.lesson.files()
	if err != nil {
		return result, err
	}
	paths := slices.Sorted(maps.Keys(files))
	for _, path := range paths {
		present, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return result, err
		} else if err == nil && !mayReplace && !bytes.Equal(present, s.saved[path]) && !bytes.Equal(present, files[path]) {
			result.Conflicts = append(result.Conflicts, path)
		}
	}
	if result.Conflicts != nil {
		return result, nil
	}
	for _, path := range paths {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return result, err
		} else if err := atomicfile.Write(path, files[path], true); err != nil {
			return result, err
		}
		s.saved[path] = files[path]
	}
	return saving{Message: "Saved " + strings.Join(paths, ", ") + ".", IsGood: true}, nil
}
