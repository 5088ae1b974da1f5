package app

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"scrape/cache/kv"
	"scrape/runtime/engine"
	"scrape/runtime/engine/inspect"
	"scrape/runtime/engine/settings"
	"scrape/runtime/fetch"
	"scrape/runtime/web/warc"
)

// ImportArchives puts the pages of WARC files into a script's cache; "-" is standard input. The script is loaded for
// its identity. onFault is told of each record or file that is lost.
func (s *Session) ImportArchives(ctx context.Context, script string, paths []string, onFault func(error)) (done fetch.Imported, err error) {
	for _, path := range paths {
		if info, err := os.Stat(path); path != "-" && (err != nil || info.IsDir()) {
			return done, cmp.Or(err, fmt.Errorf("%s is a folder; give the WARC files within", path))
		}
	}
	compiled, err := CompileAll([]string{script}, s.Dir, nil)
	if err != nil {
		return done, err
	}
	jobs, free, err := s.Load(ctx, compiled, func(*engine.Options) {})
	defer free()
	if err != nil {
		return done, err
	}
	err = engine.WithImporter(jobs[0].Script, &jobs[0].Options, func(importer *fetch.Importer) (err error) {
		importer.OnFault = onFault
		for i := 0; i < len(paths) && err == nil; i++ {
			err = withFile(paths[i], func(file *os.File) error { return importer.Read(ctx, paths[i], file) })
		}
		for i := 0; i < len(paths) && err == nil && importer.HasRevisits(); i++ {
			if info, statErr := os.Stat(paths[i]); statErr == nil && info.Mode().IsRegular() { // a pipe is read only once
				err = withFile(paths[i], func(file *os.File) error { return importer.Reread(ctx, file) })
			}
		}
		finishErr := importer.Finish()
		done = importer.Imported
		return cmp.Or(err, finishErr)
	})
	return done, err
}

func withFile(path string, use func(*os.File) error) error {
	if path == "-" {
		return use(os.Stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return use(file)
}

// ExportArchive writes the cached pages that match any of some patterns, or all, to a WARC file. That is gzipped if its
// name says so, and is put in place only if it has a page. Of a damaged cache it has what is readable.
func (p Place) ExportArchive(script string, patterns []string, path string) (done *fetch.Exporter, err error) {
	isPacked := strings.HasSuffix(strings.ToLower(path), ".warc.gz")
	if !isPacked && !strings.HasSuffix(strings.ToLower(path), ".warc") {
		return nil, fmt.Errorf("-o: got %q, want a file that ends in .warc.gz or .warc", path)
	}
	file, err := os.Create(path + ".part")
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	out := bufio.NewWriterSize(file, 1<<20)
	done, err = fetch.NewExporter(warc.NewWriter(out, isPacked), "scrape/"+settings.Version)
	if err == nil {
		_, err = p.Ask(script, inspect.Question{Kind: inspect.DumpCache, Patterns: patterns}, func(answer inspect.Answer) error { return done.Add(answer.Entry) })
	}
	if err := errors.Join(out.Flush(), file.Sync(), file.Close()); err != nil {
		return nil, err
	}
	switch {
	case errors.Is(err, inspect.ErrNeverRun):
		return done, nil
	case err != nil && !kv.IsDamage(err):
		return nil, err
	case done.Pages == 0:
		return done, err
	}
	return done, cmp.Or(os.Rename(file.Name(), path), err)
}
