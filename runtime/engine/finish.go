package engine

import (
	"slices"
	"strings"

	"scrape/runtime/engine/deliver"
	"scrape/runtime/engine/health"
	"scrape/runtime/store"
	"scrape/runtime/web/secret"
)

// verdict returns what a run that has got to its end is worth.
func (r *Runner) verdict(summary *Summary) store.Verdict {
	verdict := store.Verdict{
		Withheld: r.plan.Withheld, Doubts: slices.Concat(summary.Missed, summary.Doubts), Missed: summary.Missed, IsKeyed: r.plan.Settings.Key != nil,
		MissesField: summary.MissesField, HasLostSelector: summary.HasLostSelector,
	}
	if verdict.Withheld == "" && (!r.opts.Accept || summary.Misses > 0) {
		verdict.Withheld = health.WhyWithheld(verdict, summary.Totals)
	}
	// A script that emits only what is new would otherwise count items as seen that no output has.
	verdict.DropsState = summary.InDoubt() && summary.Items > 0 && (!r.opts.Output.IsStdout() || r.opts.Unattended)
	return verdict
}

// deliver completes the output, and puts it in place if the run is good.
func (r *Runner) deliver(summary *Summary, verdict store.Verdict) error {
	changes, err := r.delivery.Complete(deliver.Trust{InDoubt: summary.InDoubt(), IsCut: summary.IsCut})
	if err != nil {
		return err
	}
	if r.opts.Changed {
		summary.Changes = &changes
	}
	summary.Output, err = r.delivery.Sink.Publish(verdict.Withheld == "")
	if path := r.destination.Path(); err == nil && summary.Output != path {
		r.opts.Log.Warn(path+" is not replaced, because "+verdict.Withheld, "written", summary.Output)
	}
	return err
}

// finish marks the run as finished, with its findings for status. If it is good, the next is compared with it.
func (r *Runner) finish(summary *Summary, verdict store.Verdict) error {
	findings := secret.MaskValues(strings.Join(slices.Concat(verdict.Doubts, summary.Warnings()), "\n"))
	if err := store.Write(r.parts.recorder.writer(r.run), &store.Commit{Meta: []store.RunMeta{{Kind: health.WarningMeta, Value: findings}}}); err != nil {
		return err
	}
	// What later runs go by is saved first: a kill before Finish leaves a run that is judged again, with the same result.
	if !r.plan.IsTrial {
		if err := r.saveJob(summary); err != nil {
			return err
		}
		if verdict.Withheld == "" {
			if err := r.judge.Remember(&summary.Report, r.parts.selectors, r.opts.Log); err != nil {
				return err
			}
		}
	}
	return r.run.Finish(verdict)
}
