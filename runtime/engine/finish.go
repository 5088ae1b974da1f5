package engine

import (
	"slices"
	"strings"

	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/health"
	"scrape/runtime/store"
	"scrape/runtime/web/secret"
)

// verdict returns what a run that has got to its end is worth.
func (r *Runner) verdict(summary *Summary) store.Verdict {
	verdict := store.Verdict{
		Withheld: r.plan.Worth.Withheld, Doubts: slices.Concat(summary.Missed, summary.Doubts), Missed: summary.Missed, IsKeyed: r.plan.MovesBaseline,
		MissesField: summary.MissesField, HasLostSelector: summary.HasLostSelector,
	}
	if verdict.Withheld == "" && (!r.opts.Accept || summary.Misses > 0) {
		verdict.Withheld = health.WhyWithheld(verdict, summary.Totals)
	}
	// A script that emits only what is new would otherwise count items as seen that no output has.
	verdict.DropsState = summary.InDoubt() && summary.Items > 0 && (!slices.ContainsFunc(r.opts.Outputs, output.Target.IsStdout) || len(r.opts.Outputs) > 1)
	return verdict
}

// finish marks the run as finished, with its findings for status. If it is good, the next is compared with it.
func (r *Runner) finish(summary *Summary, verdict store.Verdict) error {
	findings := secret.MaskValues(strings.Join(slices.Concat(verdict.Doubts, summary.Warnings()), "\n"))
	record := r.newRecord()
	record.Datasets, record.Counts, record.Changes, record.Written = summary.Datasets, summary.Fills.Counts(), summary.Changes, summary.Outputs
	if err := store.Write(r.parts.recorder.writer(r.run), &store.Commit{Meta: []store.RunMeta{{Kind: health.WarningMeta, Value: findings}, record.Meta()}}); err != nil {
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
