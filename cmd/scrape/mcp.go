package main

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"scrape/runtime/app/mcp"
	"scrape/runtime/engine"
)

func mcpCommand() *cobra.Command {
	var f scriptFlags
	var allowed []string
	command := &cobra.Command{
		Use:   "mcp [DIR]",
		Short: "Offer fetching, selecting and running to a coding agent",
		Long: `Serve the Model Context Protocol on standard input and output, with the tools fetch, select,
suggest, learn, check, run, why and items. A client starts this command itself.

Only the scripts within DIR, or the current folder, are run. No request goes to a private
address unless --allow names its host.`,
		Example: `  {"mcpServers": {"scrape": {"command": "scrape", "args": ["mcp", "/path/to/scrapers"]}}}`,
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) (err error) {
			var opts engine.Options
			if opts.Network.MayBePrivate, err = mcp.AllowedHosts(allowed); err != nil {
				return err
			}
			in, out, err := takeStandardFiles()
			if err != nil {
				return err
			}
			if len(args) == 1 {
				if err := os.Chdir(args[0]); err != nil {
					return err
				}
			}
			return f.inSession(opts, slog.LevelWarn, func(s *session) error {
				s.Options.ShowProgress = nil
				ctx := untilInterrupted(s.Options.Log)
				err := mcp.Serve(ctx, s.Session, in, out)
				if ctx.Err() != nil {
					return context.Cause(ctx)
				} else if errors.Is(err, io.EOF) {
					return nil
				}
				return err
			})
		},
	}
	command.Flags().StringArrayVar(&allowed, "allow", nil, "let requests reach `HOST` although its address is private; repeatable")
	f.addSettingsTo(command)
	return command
}

// takeStandardFiles keeps the protocol's two streams from scripts, which then have no input.
func takeStandardFiles() (in, out *os.File, err error) {
	in, out = os.Stdin, os.Stdout
	os.Stdout = os.Stderr
	os.Stdin, err = os.Open(os.DevNull)
	return in, out, err
}
