package app

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"scrape/luabind"
)

// WriteScript writes a new one, and overwrites none.
func WriteScript(path string, source []byte) error {
	if _, err := luabind.NameOf(path, source); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	err := createFile(path, source)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already; choose another name", path)
	}
	return err
}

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

// WriteDefinitions describes the API to editors that open a folder. advice is what the user has to do besides, or "".
func WriteDefinitions(folder string) (advice string, err error) {
	library, settings := filepath.Join(folder, definitionsFolder), filepath.Join(folder, ".luarc.json")
	if err := os.MkdirAll(library, 0o777); err != nil {
		return "", err
	}
	if err := errors.Join(
		os.WriteFile(filepath.Join(library, "scrape.lua"), []byte(luabind.Definitions), 0o666),
		os.WriteFile(filepath.Join(library, "http.lua"), []byte(luabind.HTTPDefinitions), 0o666),
	); err != nil {
		return "", err
	}
	if err := createFile(settings, []byte(editorSettings)); !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	existing, err := os.ReadFile(settings)
	if err == nil && !strings.Contains(string(existing), definitionsFolder) {
		advice = fmt.Sprintf("For completion in your editor, add %q to workspace.library in %s.\n", definitionsFolder, settings)
	}
	return advice, err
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
