package main

import (
	"errors"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"scrape/runtime/app"
	"scrape/runtime/web/weburl"
)

func newCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "new NAME [URL]",
		Short: "Write a script to start from, and definitions for editors",
		Long: `Write NAME.lua, a short working script that starts at URL, or on the practice site.

Beside it go .luarc.json and .luals/, with which the Lua language server completes and
checks the API in any editor. Nothing is fetched, and no script is overwritten.`,
		Example: "  scrape new books\n  scrape new shop https://example.com/products",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) < 1 || len(args) > 2 || strings.Contains(args[0], "://") {
				return errors.New("new takes a name and perhaps a URL, as in scrape new shop https://example.com/")
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error {
			path, start := strings.TrimSuffix(args[0], ".lua")+".lua", ""
			if len(args) == 2 {
				url, err := weburl.ParseTyped(args[1])
				if err != nil {
					return err
				}
				start = url.String()
			}
			if err := app.WriteStarter(path, start); err != nil {
				return err
			}
			command.Printf("Wrote %s. Next:\n  scrape dev %[1]s    see its items at each save\n  scrape run %[1]s    run it whole\n", path)
			advice, err := app.WriteDefinitions(filepath.Dir(path))
			command.Print(advice)
			return err
		},
	}
}
