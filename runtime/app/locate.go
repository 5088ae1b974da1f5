package app

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"scrape/luabind"
	"scrape/runtime/engine/site"
	"scrape/runtime/suggest"
	"scrape/scripts"
)

// ExamplePrefix makes a script's name that of a built-in example.
const ExamplePrefix = "example:"

// Root returns the folder that holds the sites of the scripts in a folder. dir is the user's choice, or "".
func Root(dir, scriptFolder string) string {
	return cmp.Or(dir, os.Getenv("SCRAPE_DIR"), filepath.Join(scriptFolder, ".scrape"))
}

// commandSite returns the site of a command that has no script.
func commandSite(name, dir string) *site.Site {
	return &site.Site{Name: name, Root: Root(dir, "."), Group: ".commands"}
}

// Located is a script's file or an example, with the folder that holds its site's.
type Located struct {
	path, root, group string
	text              []byte
}

// Locate reads a script or an example. dir is as for Root.
func Locate(path, dir string) (Located, error) {
	if name, isExample := strings.CutPrefix(path, ExamplePrefix); isExample {
		text, err := scripts.Source(name)
		// Apart from the sites of any scripts in this folder, one of which may have the same name.
		return Located{strings.TrimSuffix(name, ".lua") + ".lua", Root(dir, "."), ".examples", text}, err
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return Located{}, explainUnreadable(path, err)
	}
	return Located{path, Root(dir, filepath.Dir(path)), "", text}, nil
}

// Compile compiles a script or an example, and names its site, which it does not open.
func Compile(path, dir string) (*luabind.Script, *site.Site, error) {
	located, err := Locate(path, dir)
	if err != nil {
		return nil, nil, err
	}
	compiled, err := luabind.Compile(located.path, located.text)
	if err != nil {
		return nil, nil, err
	}
	return compiled, &site.Site{Name: compiled.Name(), Root: located.root, Group: located.group}, nil
}

// SiteOf names a script's site, even if the script does not compile.
func SiteOf(path, dir string) (*site.Site, error) {
	located, err := Locate(path, dir)
	if err != nil {
		return nil, err
	}
	name, err := luabind.NameOf(located.path, located.text)
	return &site.Site{Name: name, Root: located.root, Group: located.group}, err
}

func explainUnreadable(path string, err error) error {
	if !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot read the script %s: %w", path, errors.Unwrap(err))
	}
	neighbours, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "*.lua"))
	hint := cmp.Or(suggest.Hint(path, neighbours), suggest.Hint(path+".lua~", neighbours))
	if name := strings.TrimSuffix(filepath.Base(path), ".lua"); hint == "" && scripts.Summary(name) != "" {
		hint = "; for the built-in example, use scrape run " + ExamplePrefix + name
	}
	return fmt.Errorf("there is no script %s%s", path, hint)
}
