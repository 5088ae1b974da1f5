package main

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/rogpeppe/go-internal/diff"
)

// repair prints a diff, and exits with 1 if a selector is left broken.
func (s *session) repair(ctx context.Context, path string) error {
	result, err := s.Repair(ctx, path)
	s.clearStatus()
	if err != nil {
		return err
	}
	code := exitOK
	for _, r := range result.Repairs {
		if r.Rule == nil && r.Doubt != "" {
			code = exitFailures
			s.tell("%s:%d: %q is left as it is: %s", r.File, r.Line, r.Selector, r.Doubt)
		} else if r.Rule == nil {
			code = exitFailures
			s.tell("%s:%d: %q gave %.200q, which is found no more; the nearest text is %.200q", r.File, r.Line, r.Selector, r.Found[0].Values[0], r.Nearest)
		} else {
			s.tell("%s:%d: %q becomes %s", r.File, r.Line, r.Selector, r.Describe())
		}
	}
	if len(result.Repairs) == 0 {
		s.tell("Nothing needs repair: each selector still matches on the %d pages tried.", result.Pages)
	}
	if here, err := os.Getwd(); err == nil { // patch takes no absolute path
		if relative, err := filepath.Rel(here, path); err == nil {
			path = relative
		}
	}
	for _, file := range slices.Sorted(maps.Keys(result.Before)) {
		name := filepath.ToSlash(filepath.Join(filepath.Dir(path), file))
		if _, err := s.stdout.Write(diff.Diff(name, []byte(result.Before[file]), name, []byte(result.After[file]))); err != nil {
			return err
		}
	}
	return exit(code)
}
