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

// Compiled is a script that has not been loaded, with its site and its output.
type Compiled struct {
	Script *luabind.Script
	Site   *site.Site
	Output output.Target
}

// CompileAll readies scripts that are to run side by side. {site} in the target's file stands for each one's name.
func CompileAll(paths []string, dir string, target output.Target) (all []Compiled, err error) {
	isShared := len(paths) > 1 && !strings.Contains(target.File, "{site}")
	if isShared && (!target.IsStdout() || !slices.Contains([]string{"", "jsonl"}, strings.ToLower(target.Format))) {
		return nil, errors.New("several scripts share only JSON Lines on standard output; give each a file, as in -o '{site}.csv'")
	}
	for _, path := range paths {
		own := Compiled{Output: target}
		if own.Script, own.Site, err = Compile(path, dir); err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(all, func(other Compiled) bool { return other.Site.Name == own.Site.Name }); i >= 0 {
			return nil, fmt.Errorf("%s and %s are both the site %s; give one a name of its own in site { }", paths[i], path, own.Site.Name)
		}
		own.Output.File = strings.ReplaceAll(target.File, "{site}", own.Site.Name)
		if err := own.Output.Check(); err != nil {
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
		job.Options.Site, job.Options.Output, job.Options.Beside = each.Site, each.Output, len(all)-1
		adjust(&job.Options)
		if err := each.Script.Load(ctx, s.Environment(&job.Options)); err != nil {
			return nil, free, err
		}
		jobs, loaded = append(jobs, job), append(loaded, each.Script)
	}
	return jobs, free, nil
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
