package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"scrape/luabind"
	"scrape/runtime/app/urllist"
	"scrape/runtime/engine"
	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/script"
	"scrape/runtime/engine/site"
	"scrape/runtime/fetch"
)

// Job is one script with the options of its run.
type Job struct {
	Script  script.Script
	Options engine.Options
}

// Compiled is a script that has not been loaded, with its site.
type Compiled struct {
	Script *luabind.Script
	Site   *site.Site
}

// CompileAll readies scripts that are to run side by side, and checks their outputs.
func CompileAll(paths []string, dir string, targets []output.Target) (all []Compiled, err error) {
	for _, t := range targets {
		isOwn := strings.Contains(t.Table, output.SitePlaceholder) || (!t.IsURL() && strings.Contains(t.To, output.SitePlaceholder))
		if len(paths) > 1 && !isOwn && (!t.IsStdout() || !t.Streams()) {
			return nil, errors.New("several scripts share only JSON Lines on standard output; give each a file, as in -o '{site}.csv', or a table with --table '{site}'")
		}
	}
	for _, path := range paths {
		var own Compiled
		if own.Script, own.Site, err = Compile(path, dir); err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(all, func(other Compiled) bool { return other.Site.Name == own.Site.Name }); i >= 0 {
			return nil, fmt.Errorf("%s and %s are both the site %s; give one a name of its own in site { }", paths[i], path, own.Site.Name)
		}
		if err := output.CheckAll(targets, own.Site.Name); err != nil {
			return nil, err
		}
		all = append(all, own)
	}
	return all, nil
}

// Load loads all the scripts before any of them sends a request. adjust may change each run's options first. free must
// be called in any case.
func (s *Session) Load(ctx context.Context, all []Compiled, adjust func(*engine.Options)) (jobs []*Job, free func(), err error) {
	var loaded []*luabind.Script
	free = func() {
		for _, each := range loaded {
			each.Close()
		}
		for _, each := range all {
			_ = each.Site.Close() // a run has closed its own, and reported any fault
		}
	}
	for _, each := range all {
		job := &Job{each.Script, s.Options}
		each.Site.Remote = s.Remote()
		job.Options.Site, job.Options.Beside = each.Site, len(all)-1
		adjust(&job.Options)
		if err := each.Script.Load(ctx, s.Environment(&job.Options)); err != nil {
			return nil, free, err
		}
		jobs, loaded = append(jobs, job), append(loaded, each.Script)
	}
	return jobs, free, checkSharedTables(jobs)
}

// checkSharedTables refuses scripts whose named datasets would land in one table.
func checkSharedTables(jobs []*Job) error {
	var places output.Places
	for _, job := range jobs {
		for _, target := range output.ResolveAll(job.Options.Outputs, job.Options.Site.Name, time.Now()) {
			if !target.IsDatabase() {
				continue
			} else if err := places.Take(target, job.Script.Settings().Known().All()); err != nil {
				return err
			}
		}
	}
	return nil
}

// RunAll runs jobs side by side, and gives ended what engine.Run has returned for each, one at a time.
func RunAll(ctx context.Context, jobs []*Job, ended func(*Job, *engine.Summary, error)) {
	var running sync.WaitGroup
	var reporting sync.Mutex
	for _, job := range jobs {
		running.Go(func() {
			summary, err := engine.Run(ctx, job.Script, &job.Options)
			reporting.Lock()
			defer reporting.Unlock()
			ended(job, summary, err)
		})
	}
	running.Wait()
}

// DownloadJob returns the job that saves a list's URLs in a folder, which it makes.
func (s *Session) DownloadJob(lines []urllist.Line, folder string, mode urllist.Mode) (*Job, error) {
	own, err := s.Settings(".")
	if err != nil {
		return nil, err
	} else if own.Render != nil {
		return nil, errors.New("get saves files as they are served; render needs a script")
	}
	if folder, err = fetch.SaveTarget(filepath.Clean(folder) + "/"); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return nil, fmt.Errorf("-O: %w", err)
	}
	list := urllist.NewScript(lines, folder, mode, own, s.Options.Log)
	job := &Job{list, s.Options}
	job.Options.Site, job.Options.Args, job.Options.RerunRetries = commandSite("get", s.Dir), map[string]string{"list": list.Identity()}, true
	return job, nil
}
