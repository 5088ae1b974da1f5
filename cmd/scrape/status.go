package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"scrape/cache/kv"
	"scrape/runtime/app/logging"
	"scrape/runtime/app/report"
	"scrape/runtime/engine/inspect"
	"scrape/runtime/fetch/polite"
)

// runChoice is the flags by which status and export choose a run.
type runChoice struct {
	args  []string
	trial bool
	placeFlags
}

func (c *runChoice) addTo(command *cobra.Command) {
	command.Flags().StringArrayVarP(&c.args, "arg", "a", nil, "choose the run that was given `NAME=VALUE`")
	command.Flags().BoolVar(&c.trial, "trial", false, "choose the latest trial, such as a run with --limit or --offline")
	c.addPlaceTo(command)
}

// question returns one about the chosen run.
func (c *runChoice) question(kind inspect.Kind) (inspect.Question, error) {
	args, err := readArgs(c.args)
	return inspect.Question{Kind: kind, Args: args, ByArgs: len(args) > 0, Trial: c.trial}, err
}

func (c *runChoice) noRun(name string) string {
	switch {
	case len(c.args) > 0:
		return name + " has no run with these arguments (older ones are dropped; see keep.args)"
	case c.trial:
		return name + " has no trial"
	}
	return name + " has not run yet"
}

func statusCommand() *cobra.Command {
	var choice runChoice
	var asJSON bool
	command := takesScript(&cobra.Command{
		Use:   "status SCRIPT",
		Short: "Show a site's latest run, also while it runs",
		Long: `Show a site's latest run: its figures, why each host is waiting, its failed pages with
their reasons, and its signs of breakage. The script is not executed.`,
		RunE: func(command *cobra.Command, args []string) error {
			status := &inspect.Status{State: inspect.NeverRun}
			question, err := choice.question(inspect.RunStatus)
			if err != nil {
				return err
			}
			name, err := choice.place().Ask(args[0], question, func(answer inspect.Answer) error {
				status = answer.Status
				return nil
			})
			if errors.Is(err, inspect.ErrNeverRun) {
				err = nil
			} else if err != nil && (!kv.IsDamage(err) || status.State == inspect.NeverRun) {
				return afterReading(err)
			}
			status.Site = name
			switch {
			case asJSON:
				status.Waits, status.Failures = append([]polite.Wait{}, status.Waits...), append([]inspect.Failure{}, status.Failures...)
				status.Warnings = append([]string{}, status.Warnings...)
				if err := printJSON(command, status); err != nil {
					return err
				}
			case status.State == inspect.NeverRun:
				command.Println(choice.noRun(name))
			default:
				for _, line := range statusLines(status) {
					command.Println(logging.Clean(line))
				}
			}
			return afterReading(err)
		},
	})
	command.Flags().BoolVar(&asJSON, "json", false, "print one JSON object, with every failed page")
	choice.addTo(command)
	return command
}

func printJSON[T any](command *cobra.Command, value T) error {
	encoder := json.NewEncoder(command.OutOrStdout())
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

func statusHeading(s *inspect.Status) string {
	heading := s.Site
	for _, name := range slices.Sorted(maps.Keys(s.Args)) {
		heading += " -a " + name + "=" + s.Args[name]
	}
	if s.Trial {
		heading += " (a trial)"
	}
	since := s.Started.Local().Format(time.DateTime)
	switch {
	case s.State == inspect.Running:
		return heading + " is running, since " + since
	case s.InDoubt:
		return heading + " finished in doubt at " + s.Finished.Local().Format(time.DateTime)
	case s.State == inspect.Finished:
		return fmt.Sprintf("%s finished at %s, after %s", heading, s.Finished.Local().Format(time.DateTime), report.Brief(s.Finished.Sub(s.Started)))
	case s.Trial:
		return heading + " was stopped; it began at " + since
	}
	return heading + " is unfinished, since " + since + "; scrape run resumes it"
}

func statusLines(s *inspect.Status) []string {
	const waitsShown, failuresShown = 20, 100
	lines := append([]string{statusHeading(s)}, report.Totals(s.Totals, s.State == inspect.Finished, "", nil)...)
	if s.Datasets != nil {
		lines = slices.Insert(lines, 3, report.DatasetsLine(s.Delivery.Datasets, s.Datasets))
	}
	for _, failure := range s.Failures[:min(len(s.Failures), failuresShown)] {
		lines = append(lines, "    "+strings.TrimPrefix(failure.URL+"  "+failure.Reason, "  "))
	}
	if more := len(s.Failures) - failuresShown; more > 0 {
		lines = append(lines, fmt.Sprintf("    and %d more, which --json lists", more))
	}
	for _, wait := range s.Waits[:min(len(s.Waits), waitsShown)] {
		if wait.Host == "" {
			wait.Host = "the script"
		}
		lines = append(lines, "  "+wait.Host+" is "+inspect.DescribeWait(wait))
	}
	if more := len(s.Waits) - waitsShown; more > 0 {
		lines = append(lines, fmt.Sprintf("  and %d more hosts are waiting", more))
	}
	return append(lines, report.Warnings(s.Warnings)...)
}
