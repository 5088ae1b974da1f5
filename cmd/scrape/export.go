package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"scrape/runtime/app"
	"scrape/runtime/app/logging"
	"scrape/runtime/engine/deliver"
	"scrape/runtime/engine/inspect"
)

type exportFlags struct {
	runChoice
	outputFlags
	dataset      string
	good, accept bool
}

func exportCommand() *cobra.Command {
	f := &exportFlags{}
	command := takesScript(&cobra.Command{
		Use:   "export SCRIPT",
		Short: "Write a site's committed items, also while it runs",
		Long: `Write the items that a site's latest run has committed, in any format. The script is not
executed, and nothing is fetched.

If that run is in doubt, the last good run's items are written, and the exit code is 1.
So it is if the store is damaged, and then all that is readable is written.`,
		Example: "  scrape export site.lua -o items.xlsx",
		RunE:    func(command *cobra.Command, args []string) error { return f.export(command, args[0]) },
	})
	f.addOutputsTo(command)
	command.Flags().StringVar(&f.dataset, "dataset", "", "write only the dataset `NAME`")
	command.Flags().BoolVar(&f.good, "good", false, "write the last good run's items, whatever has run since")
	command.Flags().BoolVar(&f.accept, "accept", false, "write the latest run's items even if it is in doubt")
	f.addTo(command)
	command.MarkFlagsMutuallyExclusive("good", "accept")
	command.MarkFlagsMutuallyExclusive("good", "trial")
	return command
}

func (f *exportFlags) export(command *cobra.Command, script string) error {
	question, questionErr := f.question(inspect.RunItems)
	targets, targetsErr := f.targets()
	if err := cmp.Or(questionErr, targetsErr); err != nil {
		return err
	}
	question.Export, question.Dataset = inspect.Sound, f.dataset
	if f.good {
		question.Export = inspect.LastGood
	} else if f.accept || f.trial {
		question.Export = inspect.AsChosen
	}
	done, err := f.place().Export(context.Background(), script, app.Export{Question: question, Outputs: targets, Stdout: os.Stdout, Accepts: f.good || f.accept})
	if errors.Is(err, inspect.ErrNeverRun) {
		return errors.New(f.noRun(done.Status.Site) + ", so there is nothing to export")
	} else if err != nil && len(done.Placed) == 0 {
		return err
	}
	for _, line := range f.notes(done) {
		command.PrintErrln(logging.Clean(line))
	}
	if written := deliver.WrittenOf(done.Placed); len(written) > 0 {
		command.PrintErrln(fmt.Sprint(done.Items, " items in ", strings.Join(written, ", ")))
	}
	isRefused := slices.ContainsFunc(done.Placed, func(place deliver.Placed) bool { return place.Refusal() != "" })
	switch {
	case err != nil:
		return err
	case done.Damage != nil:
		return afterReading(done.Damage)
	case isRefused || (done.Withheld != "" && done.Status.State == inspect.Finished):
		return exit(exitFailures)
	}
	return nil
}

// notes say what the items are, where they are not simply those of a good run.
func (f *exportFlags) notes(done app.Exported) (lines []string) {
	status := &done.Status
	ofGoodRun := "these are the items of the last good run, which finished at " + status.Exported.Local().Format(time.DateTime)
	if f.good {
		return []string{ofGoodRun}
	}
	if done.Damage != nil && !status.Started.IsZero() {
		lines = append(lines, "the latest run that is readable began at "+status.Started.Local().Format(time.DateTime)+"; a later one may be lost")
	} else if done.Damage == nil && (status.State != inspect.Finished || status.Trial) {
		lines = append(lines, statusHeading(status))
	}
	for _, warning := range status.Warnings {
		lines = append(lines, "warning: "+warning)
	}
	for _, place := range done.Placed {
		if refusal := place.Refusal(); refusal != "" {
			lines = append(lines, refusal+"; --accept "+map[bool]string{true: "writes it", false: "replaces it"}[place.Written == ""])
		}
	}
	if !status.Exported.IsZero() {
		lines = append(lines, ofGoodRun+", because "+status.Verdict.Withheld+"; --accept writes the latest run's")
	}
	return lines
}
