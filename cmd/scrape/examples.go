package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"scrape/runtime/app"
	"scrape/scripts"
)

func examplesCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "examples [NAME]",
		Short:     "List the example scrapers, or print one",
		Example:   "  scrape examples books > books.lua\n  scrape run " + app.ExamplePrefix + "books",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: scripts.Names(),
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 0 {
				for _, name := range scripts.Names() {
					if _, err := fmt.Fprintf(command.OutOrStdout(), "%-10s%s\n", name, scripts.Summary(name)); err != nil {
						return err
					}
				}
				return nil
			}
			source, err := scripts.Source(args[0])
			if err == nil {
				_, err = command.OutOrStdout().Write(source)
			}
			return err
		},
	}
}
