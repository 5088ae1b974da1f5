package engine

import (
	"cmp"
	"time"

	"scrape/runtime/engine/script"
	"scrape/runtime/store"
)

// sameJobGrace is how long a page, and a new version of the job, count as just fetched.
const sameJobGrace = 2 * time.Minute

// jobMeta is the kind of SiteMeta that holds each variant's lastJob.
const jobMeta = "job"

// lastJob is the last finished run of a variant. Whoever runs the same job again wants today's data, and whoever has
// changed it wants the cached pages.
type lastJob struct {
	script.Version
	Format string `json:"format"`
	// Since is when a run of this version first finished, and Finished when the last did.
	Finished  time.Time `json:"finished,omitzero"`
	Since     time.Time `json:"since"`
	InDoubt   bool      `json:"in_doubt"`
	HasFailed bool      `json:"failed"`
}

// lastJob also reports whether this run is the same job.
func (r *Runner) lastJob() (last lastJob, isSame bool, err error) {
	err = store.ReadJSON(r.opts.Site.Store, jobMeta, r.plan.Variant, &last)
	return last, !last.Since.IsZero() && last.Format == r.opts.formats() && last.Change(r.script.Files()) == "", err
}

// chooseFreshness decides which cached pages a new run takes, and says so.
func (r *Runner) chooseFreshness(info *store.Info) error {
	if !r.plan.ChoosesFreshness {
		return nil
	}
	last, isSame, err := r.lastJob()
	if err != nil {
		return err
	}
	const others = "; --offline uses only the cache, and scrape export writes the last items again"
	isRepeat := !info.Trial && isSame && (!last.HasFailed || !r.opts.RerunRetries)
	switch {
	case last.InDoubt && !info.Trial && last.EditedSource(r.script.Files()) == "":
		info.Refresh = true
		r.opts.Log.Info("the last run was in doubt, so cached pages are revalidated" + others)
	case r.plan.Settings.MaxAge != nil:
	case isRepeat && info.Started.Sub(last.Since).Abs() >= sameJobGrace: // the clock may have been set back
		info.StaleBefore = info.Started.Add(-sameJobGrace)
		r.opts.Log.Info("this is the last job again, so cached pages are revalidated" + others)
	default:
		r.opts.Log.Info("pages cached in the last 12 hours are used as they are (--refresh revalidates them)" + others)
	}
	return nil
}

// saveJob records a run that has finished.
func (r *Runner) saveJob(summary *Summary) error {
	version, versionErr := script.VersionOf(r.run)
	last, isSame, lastErr := r.lastJob()
	if err := cmp.Or(versionErr, lastErr); err != nil {
		return err
	}
	job := lastJob{Version: version, Format: r.opts.formats(), Since: time.Now(), Finished: time.Now(), InDoubt: summary.InDoubt(), HasFailed: summary.Failed > 0}
	if isSame {
		job.Since = last.Since
	}
	return store.PutJSON(r.opts.Site.Store, jobMeta, r.plan.Variant, job)
}
