package main

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"scrape/runtime/app"
	"scrape/runtime/app/logging"
	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/inspect"
)

type exportFlags struct {
	runChoice
	target       output.Target
	good, accept bool
}

func exportCommand() *cobra.Command {
	f := &exportFlags{target: output.Target{Stdout: os.Stdout}}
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
	addOutputFlags(command, &f.target)
	command.Flags().BoolVar(&f.good, "good", false, "write the last good run's items, whatever has run since")
	command.Flags().BoolVar(&f.accept, "accept", false, "write the latest run's items even if it is in doubt")
	f.addTo(command)
	command.MarkFlagsMutuallyExclusive("good", "accept")
	command.MarkFlagsMutuallyExclusive("good", "trial")
	return command
}

func (f *exportFlags) export(command *cobra.Command, script string) error {
	question, err := f.question(inspect.RunItems)
	if err != nil {
		return err
	}
	question.Export = inspect.Sound
	if f.good {
		question.Export = inspect.LastGood
	} else if f.accept || f.trial {
		question.Export = inspect.AsChosen
	}
	done, err := f.place().Export(script, question, f.target, f.good || f.accept)
	if errors.Is(err, inspect.ErrNeverRun) {
		return errors.New(f.noRun(done.Status.Site) + ", so there is nothing to export")
	} else if err != nil {
		return err
	}
	for _, line := range f.notes(done) {
		command.PrintErrln(logging.Clean(line))
	}
	if done.Written != "" {
		command.PrintErrln(fmt.Sprint(done.Items, " items in ", done.Written))
	}
	if done.Damage != nil {
		return afterReading(done.Damage)
	} else if done.Withheld != "" && (done.Status.State == inspect.Finished || done.Written != done.File) {
		return exit(exitFailures)
	}
	return nil
}

// notes say what the items are, where they are not simply those of a good run.
func (f *exportFlags) notes(done app.Exported) (lines []string) {
	status, withheld := &done.Status, done.Withheld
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
	switch {
	case done.Written != "" && done.Written != done.File:
		lines = append(lines, done.File+" is not replaced, because "+withheld+"; --accept replaces it")
	case !status.Exported.IsZero():
		lines = append(lines, ofGoodRun+", because "+status.Verdict.Withheld+"; --accept writes the latest run's")
	}
	return lines
}
