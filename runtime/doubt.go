package runtime

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/inspect"
	"scrape/runtime/store"
	"scrape/runtime/web/secret"
)

// baselineNotes holds each variant's baseline.
const baselineNotes = "fills"

// baseline is the last good run, as later ones are judged against it.
type baseline struct {
	output.Fills
	// Unmatched holds the selectors that never matched in it, by their looseNames. It is nil in format 1.
	Unmatched []string `json:"unmatched"`
	// HasAbsorbed says that its script dealt with failed requests itself.
	HasAbsorbed bool `json:"absorbed,omitempty"`
}

// looseName is the same after an edit that only moves the selector.
func (u SelectorUse) looseName() string { return u.File + " " + u.Text }

func baselineOf(summary *Summary) baseline {
	b := baseline{Fills: summary.Fills, Unmatched: []string{}, HasAbsorbed: summary.hasAbsorbed}
	for _, use := range summary.Selectors.Unmatched() {
		b.Unmatched = append(b.Unmatched, use.looseName())
	}
	return b
}

// doubts lists the signs that a whole run has gone wrong. Fewer items alone are none, since a site may have fewer:
// something must also have failed. An expect that speaks of the items, or of a field, replaces the rule for it.
func (b *baseline) doubts(now *Summary, expect Expectation) (lines []string) {
	var lost []SelectorUse
	for _, use := range now.Selectors.Unmatched() {
		if !slices.Contains(b.Unmatched, use.looseName()) {
			lost = append(lost, use)
		}
	}
	cause := ""
	switch {
	case now.Failed > 0 || (now.hasAbsorbed && !b.HasAbsorbed):
		cause = "there were failures"
	case len(lost) > 0:
		cause = lost[0].String() + " never matched"
	}
	if cause != "" && b.Items > 0 && 2*now.Fills.Items <= b.Items && expect.Items == nil {
		lines = append(lines, fmt.Sprintf("in doubt: the items fell from %d to %d since the last good run, and %s", b.Items, now.Fills.Items, cause))
	}
	const wellFilled = 0.9
	hasNewField := slices.ContainsFunc(now.Fills.Fields, func(field output.Fill) bool {
		return b.Share(field.Name) == 0 && now.Fills.Share(field.Name) >= wellFilled
	})
	for _, field := range b.Fields {
		_, isExpected := expect.Fields[field.Name]
		isRenamed := hasNewField && !slices.ContainsFunc(now.Fills.Fields, func(present output.Fill) bool { return present.Name == field.Name })
		if len(lost) > 0 && !isExpected && !isRenamed && now.Fills.Items > 0 && b.Share(field.Name) >= wellFilled && now.Fills.Share(field.Name) == 0 {
			lines = append(lines, fmt.Sprintf("in doubt: %s is empty, though %s filled in the last good run, and %s never matched",
				field.Name, Percent(b.Share(field.Name)), lost[0]))
		}
	}
	return lines
}

// adoptBaseline completes one of format 1 with the selectors of the run that it was taken from.
func (e *engine) adoptBaseline(last store.View) error {
	var b baseline
	var selectors selectorLog
	if err := cmp.Or(readNote(e.Site, baselineNotes, e.variant(), &b), selectors.load(last, e.script.Sources())); err != nil {
		return err
	}
	return putNote(e.Site, baselineNotes, e.variant(), baselineOf(&Summary{Fills: b.Fills, Selectors: selectors.all()}))
}

// verdict returns what a run that has got to its end is worth.
func (e *engine) verdict(summary *Summary) store.Verdict {
	verdict := store.Verdict{Doubts: slices.Concat(summary.Missed, summary.Doubts), Missed: summary.Missed, IsKeyed: e.settings.Key != nil}
	if e.Limit > 0 {
		verdict.Withheld = "this is a trial"
	} else if !e.Accept || summary.Misses > 0 {
		verdict.Withheld = inspect.WhyWithheld(verdict, summary.Totals)
	}
	// A script that emits only what is new would otherwise count items as seen that no output has.
	verdict.DropsState = summary.InDoubt() && summary.Items > 0 && (!e.Output.IsStdout() || e.Unattended)
	return verdict
}

// finish marks the run as finished, with its findings for status. If it is good, the next is compared with it.
func (e *engine) finish(summary *Summary) error {
	verdict := e.verdict(summary)
	findings := store.RunMeta{Kind: inspect.WarningFacts, Value: secret.MaskValues(strings.Join(slices.Concat(verdict.Doubts, summary.Warnings), "\n"))}
	if err := (<-e.submit(&store.Commit{Meta: []store.RunMeta{findings}})).Err; err != nil {
		return err
	}
	// The notes come first: a kill before Finish leaves a run that is judged again, with the same result.
	if !e.isTrial() {
		if err := e.saveJob(summary); err != nil {
			return err
		}
	}
	if !e.isTrial() && verdict.Withheld == "" {
		if err := putNote(e.Site, baselineNotes, e.variant(), baselineOf(summary)); err != nil {
			return err
		}
		if !summary.hasDeclined {
			if err := e.saveWitnesses(); err != nil {
				e.Log.Warn("the selectors' values are not saved for learn --repair", "error", err.Error())
			}
		}
	}
	return e.run.Finish(verdict)
}
