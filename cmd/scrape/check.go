package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"scrape/luabind/source"
	"scrape/runtime/app"
	"scrape/runtime/app/logging"
	"scrape/runtime/engine/task"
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
				lines, pathCode, err := check(path)
				if err != nil {
					return err
				}
				for _, line := range lines {
					command.Println(logging.Clean(line))
				}
				code = max(code, pathCode)
			}
			return exit(code)
		},
	})
	command.Args = cobra.MinimumNArgs(1)
	return command
}

// check returns a script's findings, with paths that lead to their files from the working folder.
func check(path string) (lines []string, code int, err error) {
	var report *source.Report
	script, _, err := app.Compile(path, "")
	if err == nil {
		report, err = script.Check()
	}
	folder := strings.TrimSuffix(path, filepath.Base(path))
	if inScript, ok := errors.AsType[*task.ScriptError](err); ok {
		return []string{folder + inScript.Message}, exitUsage, nil
	} else if err != nil {
		return nil, 0, err
	}
	for _, finding := range report.Findings {
		lines, code = append(lines, fmt.Sprint(folder, finding)), exitFailures
	}
	return lines, code, nil
}
