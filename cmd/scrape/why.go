package main

import (
	"errors"

	"github.com/spf13/cobra"

	"scrape/runtime/app"
	"scrape/runtime/app/logging"
	"scrape/runtime/engine/inspect"
)

func whyCommand() *cobra.Command {
	var choice runChoice
	var asJSON bool
	command := takesScript(&cobra.Command{
		Use:   "why SCRIPT URL",
		Short: "Tell what became of a URL in the latest run, and why",
		Long: `Tell what became of a URL in the latest run: which page linked to it, what skipped it, each
attempt, its handler and items, and the selectors that found nothing. The script is not
executed, and nothing is fetched.

For a URL that the run has not met, it names the nearest that it has, and exits with 1.`,
		Example: "  scrape why site.lua https://example.com/products/17",
		RunE: func(command *cobra.Command, args []string) error {
			question, err := choice.question(inspect.URLStory)
			if err != nil {
				return err
			}
			story, err := choice.place().Why(args[0], args[1], question)
			if errors.Is(err, inspect.ErrNeverRun) {
				return errors.New(choice.noRun(story.Run.Site))
			} else if story == nil || story.Steps == nil {
				return afterReading(err)
			}
			if !asJSON {
				for _, line := range story.Lines() {
					command.Println(logging.Clean(line))
				}
			} else if err := printJSON(command, story); err != nil {
				return err
			}
			if err == nil && story.Outcome == app.NeverSeen {
				return exit(exitFailures)
			}
			return afterReading(err)
		},
	})
	command.Args = func(_ *cobra.Command, args []string) error {
		if len(args) != 2 {
			return errors.New("why takes a script and a URL, as in scrape why site.lua https://example.com/page")
		}
		return nil
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	choice.addTo(command)
	return command
}
