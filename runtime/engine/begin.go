package engine

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"time"

	"scrape/runtime/engine/frontier"
	"scrape/runtime/engine/health"
	"scrape/runtime/engine/plain"
	"scrape/runtime/engine/script"
	"scrape/runtime/store"
)

// start is how a run has begun.
type start struct {
	// onlyDelivers says that the last run's script has done its work, and does not run again.
	onlyDelivers bool
	// repeatsItems says that the output will hold items from before this process.
	repeatsItems bool
	// suspect is from plain.PrepareReplay.
	suspect []byte
}

// nextStep is what a command makes of the last run.
type nextStep int

const (
	startingAnew nextStep = iota
	// resuming goes on in the last run itself, and replacing in a new one that takes over from it.
	resuming
	replacing
)

// begin starts, resumes or restarts the run, and says which.
func (r *Runner) begin(spec store.RunSpec) (store.Run, error) {
	checkpoints := r.opts.Site.Store
	job, _, err := r.lastJob()
	if err != nil {
		return nil, err
	}
	last, err := checkpoints.Last(spec.Variant)
	switch {
	case err != nil:
		return nil, err
	case last == nil && r.opts.RetryFailed:
		return nil, errors.New("--retry-failed: there is no earlier run of this script with these arguments")
	}
	spec.Info.IsRepeat, spec.Info.HasCompared = last != nil || !job.Since.IsZero() || r.opts.Unattended, r.plan.OnlyChanges
	step := startingAnew
	if last != nil {
		spec.Info.HasCompared = spec.Info.HasCompared || last.Info().HasCompared
		if step, err = r.chooseStep(last, &spec); err == nil && step == resuming {
			return last, nil
		}
		last.Close()
	}
	if err == nil && step == startingAnew {
		r.plan.Announcement(r.opts.Log)
		err = r.chooseFreshness(&spec.Info)
	}
	if err != nil {
		return nil, err
	}
	return checkpoints.Begin(spec)
}

func (r *Runner) newSpec() store.RunSpec {
	now, plan := time.Now(), r.plan
	first := &store.Commit{Meta: append(store.MetaOf(script.SourceMeta, r.script.Files().Sources()),
		store.RunMeta{Kind: identityMeta, Value: r.identity.hash}, r.newRecord().Meta())}
	if !r.script.Plain() {
		first.Requeue = new(frontier.StartEntry())
	}
	return store.RunSpec{Variant: plan.Variant, Trial: plan.IsTrial, First: first, Info: store.Info{
		Started: now, AsOf: now, CacheRun: rand.Int64(), Plain: r.script.Plain(), Refresh: plan.Freshness.Refresh,
		Trial: plan.IsTrial, Args: r.opts.Args, Format: store.FormatVersion, ByDepth: plan.Settings.MaxDepth >= 0 && plan.Sample == nil,
	}}
}

// chooseStep also prepares the last run or the spec for that step.
func (r *Runner) chooseStep(last store.Run, spec *store.RunSpec) (nextStep, error) {
	opts, info, totals := r.opts, last.Info(), last.Totals()
	version, versionErr := script.VersionOf(last)
	verdict, verdictErr := health.VerdictOn(last)
	isOther, identityErr := r.identity.differsFrom(last)
	end, endErr := endingOf(last)
	if err := cmp.Or(versionErr, verdictErr, identityErr, endErr); err != nil {
		return 0, err
	}
	isUnfinished := info.Finished.IsZero()
	spec.LastIsGood = !isUnfinished && info.Verdict == nil && verdict.Withheld == ""
	if spec.LastIsGood {
		if err := r.judge.Adopt(last, r.script.Files().Sources()); err != nil {
			return 0, err
		}
	}
	change, mayCarryOn := version.Change(r.script.Files()), !spec.Trial && !opts.Fresh
	if isOther {
		change = "the identity has changed"
	}
	isWaiting := isUnfinished && end.HasEnded && change == ""
	if mayCarryOn && (isWaiting || opts.RetryFailed) {
		if err := r.checkSameDelivery(last, isWaiting); err != nil {
			return 0, err
		}
	}
	switch {
	case mayCarryOn && isWaiting && !opts.RetryFailed:
		opts.Log.Info("delivering the last run, which has done all its pages", "items", totals.Items)
		r.start.onlyDelivers, r.start.repeatsItems, r.ending = true, totals.Items > 0, end
		return resuming, nil
	case mayCarryOn && (opts.RetryFailed || (isUnfinished && (change == "" || opts.Resume))):
		return r.carryOn(last, spec, version, end, change != "")
	case mayCarryOn && opts.Accept && (len(verdict.Doubts) > 0 || (opts.Unattended && !isUnfinished)) && change == "" && !opts.Refresh:
		opts.Log.Info("taking the last run as good")
		r.start.onlyDelivers, r.ending = true, end
		return resuming, nil
	case mayCarryOn && isUnfinished && isOther && !opts.Unattended && totals.Pages+totals.Items > 0:
		return 0, errOtherIdentity
	case isUnfinished && r.plan.KeepsResponses:
		spec.Info.AsOf, spec.Info.CacheRun = info.AsOf, info.CacheRun
		if !spec.Trial {
			opts.Log.Info(change + ": starting over on the unfinished run's responses (--resume carries on instead)")
			return replacing, nil
		}
	case isUnfinished && !spec.Trial:
		opts.Log.Info("dropping the unfinished run and starting a new one")
		return replacing, r.chooseFreshness(&spec.Info)
	}
	return startingAnew, nil
}

// carryOn resumes a crawl, or sets up a plain script's replay. The script as it is now becomes the run's.
func (r *Runner) carryOn(run store.Run, spec *store.RunSpec, version script.Version, end ending, isChanged bool) (step nextStep, err error) {
	log, info, totals := r.opts.Log, run.Info(), run.Totals()
	if info.Plain != spec.Info.Plain {
		return 0, errors.New("the script has gained or lost all its handlers, so its last run cannot be carried on; run it without --resume or --retry-failed")
	}
	r.start.repeatsItems = totals.Items > 0
	for name, hash := range version.Inputs {
		if hash != script.OwnFile && isChanged {
			version.Inputs[name] = r.script.Files().HashInput(name)
		}
	}
	spec.First.Meta = append(spec.First.Meta, store.MetaOf(script.InputMeta, version.Inputs)...)
	reopen := func() error { return nil }
	switch {
	case info.Plain:
		log.Info("resuming the last run by replaying its recorded requests", "items", totals.Items)
		spec.Replay, spec.Info = true, info
		spec.Info.Finished, spec.Info.Verdict = time.Time{}, nil
		r.start.suspect, err = plain.PrepareReplay(run, spec.First, plain.Replay{
			Version: version, IsEdited: isChanged, RetriesFailure: r.opts.RetryFailed, Items: cmp.Or(end.Before, &totals).Items,
		})
		return replacing, err
	case r.opts.RetryFailed:
		log.Info("resuming the last run for its failed pages", "failed", totals.Failed, "queued", totals.Queued)
		reopen = run.Reopen
	default:
		log.Info("resuming the unfinished run", "pages", totals.Pages, "queued", totals.Queued)
	}
	if err := end.retract(run, reopen); err != nil {
		return 0, err
	}
	return resuming, store.Write(run, &store.Commit{Meta: spec.First.Meta})
}
