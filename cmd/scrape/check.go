package main

import (
	"github.com/spf13/cobra"

	"scrape/runtime/app"
	"scrape/runtime/app/logging"
)

func checkCommand() *cobra.Command {
	command := takesScript(&cobra.Command{
		Use:   "check SCRIPT...",
		Short: "Find mistakes in a script without running it",
		Long: `Find mistakes in a script and the files that it requires, without running it: unknown
globals, methods, settings, options and handlers, invalid selectors, and writes to
top-level variables. Each is printed as file:line: message.

Exit codes: 0 none found; 1 some found; 2 a script cannot be read or does not compile.`,
		RunE: func(command *cobra.Command, paths []string) error {
			code := exitOK
			for _, path := range paths {
				lines, compiles, err := app.Check(path)
				if err != nil {
					return err
				}
				for _, line := range lines {
					command.Println(logging.Clean(line))
				}
				if !compiles {
					code = exitUsage
				} else if len(lines) > 0 {
					code = max(code, exitFailures)
				}
			}
			return exit(code)
		},
	})
	command.Args = cobra.MinimumNArgs(1)
	return command
}
