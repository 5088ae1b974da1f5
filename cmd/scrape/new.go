package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"scrape/runtime/app"
	"scrape/runtime/app/logging"
	"scrape/runtime/web/curl"
	"scrape/runtime/web/weburl"
	"scrape/scripts"
)

func newCommand() *cobra.Command {
	var fromCurl string
	command := &cobra.Command{
		Use:   "new NAME [URL]",
		Short: "Write a script to start from, and definitions for editors",
		Long: `Write NAME.lua, a short working script that starts at URL, or on the practice site.
With --curl it makes that command's request, and reads its secrets from the environment.

Beside it go .luarc.json and .luals/, with which the Lua language server completes and
checks the API in any editor. Nothing is fetched, and no script is overwritten.`,
		Example: "  scrape new books\n  scrape new shop https://example.com/products\n  scrape new shop --curl - < copied.txt",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) < 1 || len(args) > 2 || strings.Contains(args[0], "://") {
				return errors.New("new takes a name and perhaps a URL, as in scrape new shop https://example.com/")
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error {
			path := strings.TrimSuffix(args[0], ".lua") + ".lua"
			var source []byte
			var variables []app.Variable
			var err error
			switch hasCurl := command.Flags().Changed("curl"); {
			case hasCurl && len(args) == 2:
				err = errors.New("--curl takes the whole command as one argument, with its URL; put it in quotes, or give - and paste it")
			case hasCurl:
				source, variables, err = scriptOfCurl(path, fromCurl)
			default:
				source, err = starter(args[1:])
			}
			if err == nil {
				err = app.WriteScript(path, source)
			}
			if err != nil {
				return err
			}
			if len(variables) > 0 {
				command.Println("The command's secrets are not in the script. Set these in the environment:")
			}
			for _, variable := range variables {
				command.Println(logging.Clean("  " + variable.Name + "  " + variable.Holds))
			}
			command.Printf("Wrote %s. Next:\n  scrape dev %[1]s    see its items at each save\n  scrape run %[1]s    run it whole\n", path)
			advice, err := app.WriteDefinitions(filepath.Dir(path))
			command.Print(advice)
			return err
		},
	}
	command.Flags().StringVar(&fromCurl, "curl", "", "make the request of a curl `COMMAND`, or with - of the one on standard input")
	return command
}

// starter returns a script that begins at a URL, if one is given.
func starter(urls []string) ([]byte, error) {
	if len(urls) == 0 {
		return scripts.Starter(""), nil
	}
	url, err := weburl.ParseTyped(urls[0])
	if err != nil {
		return nil, err
	}
	return scripts.Starter(url.String()), nil
}

func scriptOfCurl(path, command string) ([]byte, []app.Variable, error) {
	if command == "-" {
		pasted, err := io.ReadAll(transform.NewReader(io.LimitReader(os.Stdin, 2*curl.Longest+4), unicode.BOMOverride(transform.Nop)))
		if err != nil {
			return nil, nil, err
		}
		command = string(pasted)
	}
	return app.FromCurl(strings.TrimSuffix(filepath.Base(path), ".lua"), command)
}
