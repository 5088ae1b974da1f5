package runtime

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"scrape/runtime/store"
)

// sameJobGrace is how long a page, and a new form of the job, count as just fetched.
const sameJobGrace = 2 * time.Minute

// jobNotes holds each variant's lastJob.
const jobNotes = "job"

// scriptForm is a script as a run found it: its files, and the other files and variables that it read.
type scriptForm struct {
	Sources map[string]string `json:"sources"`
	Inputs  map[string]string `json:"inputs"`
}

func formOf(run store.View) (form scriptForm, err error) {
	if form.Sources, err = readFacts(run, sourceFacts); err == nil {
		form.Inputs, err = readFacts(run, inputFacts)
	}
	return form, err
}

// changedSource names a file of the script that is no longer as recorded, or returns "".
func (e *engine) changedSource(recorded map[string]string) string {
	loaded := e.script.Sources()
	for _, path := range slices.Sorted(maps.Keys(recorded)) {
		current, isLoaded := loaded[path]
		if !isLoaded {
			current = e.script.HashSource(path)
		}
		if current != recorded[path] && path == MainSource {
			return "the script"
		} else if current != recorded[path] {
			return path
		}
	}
	return ""
}

// changedInput is the same for the other files and the variables.
func (e *engine) changedInput(recorded map[string]string) string {
	for _, name := range slices.Sorted(maps.Keys(recorded)) {
		if recorded[name] == OwnFile {
			continue
		}
		if current := e.script.HashInput(name); current != recorded[name] && current != OwnFile {
			return "the " + name
		}
	}
	return ""
}

// change says how the script differs from a form, or returns "".
func (e *engine) change(form scriptForm) string {
	if edited := e.changedSource(form.Sources); edited != "" {
		return edited + " was edited"
	}
	if changed := e.changedInput(form.Inputs); changed != "" {
		return changed + " has changed"
	}
	return ""
}

// lastJob is the last finished run of a variant.
type lastJob struct {
	scriptForm
	Format string `json:"format"`
	// Since is when a run of this form first finished.
	Since     time.Time `json:"since"`
	InDoubt   bool      `json:"in_doubt"`
	HasFailed bool      `json:"failed"`
}

func (e *engine) isSameJob(last lastJob) bool {
	return !last.Since.IsZero() && last.Format == e.Output.FormatName() && e.change(last.scriptForm) == ""
}

// chooseFreshness decides which cached pages a new run takes, and says so.
func (e *engine) chooseFreshness(info *store.Info) error {
	if e.Offline || e.Sample != nil || e.settings.NoCache || info.Refresh {
		return nil
	}
	var last lastJob
	if err := readNote(e.Site, jobNotes, e.variant(), &last); err != nil {
		return err
	}
	const others = "; --offline uses only the cache, and scrape export writes the last items again"
	isRepeat := !info.Trial && e.isSameJob(last) && (!last.HasFailed || !e.RerunRetries)
	switch {
	case last.InDoubt && !info.Trial && e.changedSource(last.Sources) == "":
		info.Refresh = true
		e.Log.Info("the last run was in doubt, so cached pages are revalidated" + others)
	case e.settings.MaxAge != nil:
	case isRepeat && info.Started.Sub(last.Since) >= sameJobGrace:
		info.StaleBefore = info.Started.Add(-sameJobGrace)
		e.Log.Info("this is the last job again, so cached pages are revalidated" + others)
	default:
		e.Log.Info("pages cached in the last 12 hours are used as they are (--refresh revalidates them)" + others)
	}
	return nil
}

// saveJob records a run that has finished.
func (e *engine) saveJob(summary *Summary) error {
	var last lastJob
	form, err := formOf(e.run)
	if err := cmp.Or(err, readNote(e.Site, jobNotes, e.variant(), &last)); err != nil {
		return err
	}
	job := lastJob{form, e.Output.FormatName(), time.Now(), summary.InDoubt(), summary.Failed > 0}
	if e.isSameJob(last) {
		job.Since = last.Since
	}
	return putNote(e.Site, jobNotes, e.variant(), job)
}
