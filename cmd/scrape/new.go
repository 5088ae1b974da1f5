package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"scrape/luabind"
	"scrape/runtime/web/weburl"
	"scrape/scripts"
)

// definitionsFolder and editorSettings make the Lua language server know the API.
const (
	definitionsFolder = ".luals"
	editorSettings    = `{
  "runtime.version": "Lua 5.1",
  "workspace.library": ["` + definitionsFolder + `"],
  "workspace.ignoreDir": [".scrape"],
  "type.weakNilCheck": true,
  "diagnostics.disable": ["duplicate-set-field"]
}
`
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
			source := scripts.Starter(start)
			if _, err := luabind.NameOf(path, source); err != nil {
				return err
			}
			if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
				return err
			}
			if err := createFile(path, source); errors.Is(err, fs.ErrExist) {
				return fmt.Errorf("%s exists already; choose another name", path)
			} else if err != nil {
				return err
			}
			command.Printf("Wrote %s. Next:\n  scrape dev %[1]s    see its items at each save\n  scrape run %[1]s    run it whole\n", path)
			return writeDefinitions(command, filepath.Dir(path))
		},
	}
}

func writeDefinitions(command *cobra.Command, folder string) error {
	library, settings := filepath.Join(folder, definitionsFolder), filepath.Join(folder, ".luarc.json")
	if err := os.MkdirAll(library, 0o777); err != nil {
		return err
	}
	if err := errors.Join(
		os.WriteFile(filepath.Join(library, "scrape.lua"), []byte(luabind.Definitions), 0o666),
		os.WriteFile(filepath.Join(library, "http.lua"), []byte(luabind.HTTPDefinitions), 0o666),
	); err != nil {
		return err
	}
	if err := createFile(settings, []byte(editorSettings)); !errors.Is(err, fs.ErrExist) {
		return err
	}
	existing, err := os.ReadFile(settings)
	if err == nil && !strings.Contains(string(existing), definitionsFolder) {
		command.Printf("For completion in your editor, add %q to workspace.library in %s.\n", definitionsFolder, settings)
	}
	return err
}

// createFile writes a file that must not exist.
func createFile(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}
