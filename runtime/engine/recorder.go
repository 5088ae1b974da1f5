package engine

import (
	"strings"
	"sync"

	"scrape/runtime/engine/frontier"
	"scrape/runtime/engine/inspect"
	"scrape/runtime/engine/pagelog"
	"scrape/runtime/engine/script"
	"scrape/runtime/store"
	"scrape/runtime/web/weburl"
)

// recorder completes each commit on its way to the store. It adds what has been learnt since the last one, whatever
// became of the tasks that learnt it; gives the items their keys; and keeps a sample within its size.
type recorder struct {
	files   script.Files
	plan    *Plan
	own     *frontier.OwnHosts
	pending *store.MetaQueue
	events  *pagelog.Log
	site    store.SiteMeta
	// skipsInputs keeps the files and variables that the script reads out of the run.
	skipsInputs bool

	// taking is held while the script's news are taken in, so that nobody asks for its hosts in between.
	taking sync.Mutex
	// mu is held until a commit is submitted, so that commits reach the store in the order in which they were completed.
	mu              sync.Mutex
	sourcesRecorded int
	sampler         sampler
}

// writer returns the one through which a run's commits must go.
func (r *recorder) writer(run store.Writer) store.Writer {
	return store.WriterFunc(func(c *store.Commit) <-chan store.Receipt {
		if datasets := r.plan.Datasets; datasets.Keys != nil {
			for _, item := range c.Items {
				id, _ := datasets.Key(item) // Emit has checked it
				c.Keys = append(c.Keys, id)
			}
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		if sources := r.files.Sources(); len(sources) > r.sourcesRecorded { // the script has required more files
			c.Meta, r.sourcesRecorded = append(c.Meta, store.MetaOf(script.SourceMeta, sources)...), len(sources)
		}
		r.takeScriptNews()
		c.Meta, c.Visits = append(c.Meta, r.pending.Take()...), r.sampler.choose(r.plan.Sample, c.Visits)
		r.events.Seal(c)
		return run.Commit(c)
	})
}

// flush commits the RunMeta and the events that no commit has taken.
func (r *recorder) flush(run store.Writer) error {
	if pending := r.pending.Take(); len(pending) > 0 || r.events.HasWaiting() {
		return store.Write(r.writer(run), &store.Commit{Meta: pending})
	}
	return nil
}

// takeScriptNews takes in what the script has read and mentioned since it was last asked.
func (r *recorder) takeScriptNews() {
	r.taking.Lock()
	defer r.taking.Unlock()
	inputs, mentions := r.files.TakeNews()
	if !r.skipsInputs {
		r.pending.Add(store.MetaOf(script.InputMeta, inputs)...)
	}
	for name := range inputs {
		if variable, isVariable := strings.CutPrefix(name, script.VariableInput); isVariable {
			_ = r.site.PutMeta(inspect.VariableMeta, variable, nil) // the next commit meets the same fault
		}
	}
	for _, text := range mentions {
		r.own.AddMentioned(text)
	}
}

// isOwn reports whether a URL's host is the script's own.
func (r *recorder) isOwn(url *weburl.URL) bool {
	if r.own.Contains(url) {
		return true
	}
	r.takeScriptNews() // it may just have required a file
	return r.own.Contains(url)
}
