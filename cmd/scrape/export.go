package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"scrape/runtime"
	"scrape/runtime/inspect"
	"scrape/runtime/logging"
	"scrape/runtime/output"
)

func exportCommand() *cobra.Command {
	var choice runChoice
	target := output.Target{Stdout: os.Stdout}
	command := takesScript(&cobra.Command{
		Use:   "export SCRIPT",
		Short: "Write a site's committed items, also while it runs",
		Long: `Write the items that a site's latest run has committed, in any format. The script is not
executed, and nothing is fetched.`,
		Example: "  scrape export site.lua -o items.xlsx",
		RunE: func(command *cobra.Command, args []string) error {
			spool, err := output.NewSpool()
			if err != nil {
				return err
			}
			defer spool.Close()
			var status *inspect.Status
			site, err := choice.ask(args[0], inspect.RunItems, func(answer inspect.Answer) error {
				if answer.Status != nil {
					status = answer.Status
					return nil
				}
				return spool.Add(answer.Item)
			})
			if errors.Is(err, inspect.ErrNeverRun) {
				return errors.New(choice.noRun(site) + ", so there is nothing to export")
			} else if err != nil {
				return err
			}
			status.Site, target.File = site.Name, strings.ReplaceAll(target.File, "{site}", site.Name)
			written, err := spool.Deliver(target, !slices.ContainsFunc(status.Warnings, runtime.IsMissedExpect))
			if err != nil {
				return err
			}
			if status.State != inspect.Finished || status.Trial {
				command.PrintErrln(statusHeading(status))
			}
			for _, warning := range status.Warnings {
				command.PrintErrln("warning: " + logging.Clean(warning))
			}
			if written != "" && written != target.File {
				command.PrintErrln(target.File + " is not replaced, because the run missed its expect")
			}
			if written != "" {
				command.PrintErrln(fmt.Sprint(spool.Count(), " items in ", written))
			}
			return nil
		},
	})
	addOutputFlags(command, &target)
	choice.addTo(command)
	return command
}
