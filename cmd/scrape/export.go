package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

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

If that run is in doubt, the last good run's items are written, and the exit code is 1.`,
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
	spool, err := output.NewSpool()
	if err != nil {
		return err
	}
	defer spool.Close()
	question := inspect.Question{Kind: inspect.RunItems, Export: inspect.Sound}
	if f.good {
		question.Export = inspect.LastGood
	} else if f.accept || f.trial {
		question.Export = inspect.AsChosen
	}
	var status *inspect.Status
	site, err := f.ask(script, question, func(answer inspect.Answer) error {
		if answer.Status != nil {
			status = answer.Status
			return nil
		}
		return spool.Add(answer.Item)
	})
	if errors.Is(err, inspect.ErrNeverRun) {
		return errors.New(f.noRun(site) + ", so there is nothing to export")
	} else if err != nil {
		return err
	}
	status.Site, f.target.File = site.Name, strings.ReplaceAll(f.target.File, "{site}", site.Name)
	withheld := status.Verdict.Withheld
	if f.good || f.accept || (status.Trial && !status.InDoubt) {
		withheld = ""
	}
	written, err := spool.Deliver(f.target, withheld == "" || !status.Exported.IsZero())
	if err != nil {
		return err
	}
	for _, line := range f.notes(status, withheld, written) {
		command.PrintErrln(logging.Clean(line))
	}
	if written != "" {
		command.PrintErrln(fmt.Sprint(spool.Count(), " items in ", written))
	}
	if withheld != "" && (status.State == inspect.Finished || written != f.target.File) {
		return exit(exitFailures)
	}
	return nil
}

// notes say what the items are, where they are not simply those of a good run.
func (f *exportFlags) notes(status *inspect.Status, withheld, written string) (lines []string) {
	ofGoodRun := "these are the items of the last good run, which finished at " + status.Exported.Local().Format(time.DateTime)
	if f.good {
		return []string{ofGoodRun}
	}
	if status.State != inspect.Finished || status.Trial {
		lines = append(lines, statusHeading(status))
	}
	for _, warning := range status.Warnings {
		lines = append(lines, "warning: "+warning)
	}
	switch {
	case !status.Exported.IsZero():
		lines = append(lines, ofGoodRun+", because "+withheld+"; --accept writes the latest run's")
	case written != "" && written != f.target.File:
		lines = append(lines, f.target.File+" is not replaced, because "+withheld+"; --accept replaces it")
	}
	return lines
}
