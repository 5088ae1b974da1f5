package main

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

// source is a script's file or an example.
type source struct {
	path string
	text []byte
}

// readScript also returns the folder for the script's site. root may be "".
func readScript(path, root string) (script source, siteRoot string, err error) {
	root = cmp.Or(root, os.Getenv("SCRAPE_DIR"))
	if name, isExample := strings.CutPrefix(path, examplePrefix); isExample {
		text, err := scripts.Source(name)
		// Apart from the sites of any scripts in this folder, one of which may have the same name.
		return source{strings.TrimSuffix(name, ".lua") + ".lua", text}, filepath.Join(cmp.Or(root, ".scrape"), ".examples"), err
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return source{}, "", explainUnreadable(path, err)
	}
	return source{path, text}, cmp.Or(root, filepath.Join(filepath.Dir(path), ".scrape")), nil
}

// openScript compiles a script or an example, and names its site's folder.
func openScript(path, root string) (*luabind.Script, *site.Site, error) {
	source, root, err := readScript(path, root)
	if err != nil {
		return nil, nil, err
	}
	script, err := luabind.Compile(source.path, source.text)
	if err != nil {
		return nil, nil, err
	}
	return script, &site.Site{Name: script.Name(), Root: root}, nil
}

// siteOf names a script's site, even if the script does not compile.
func siteOf(path, root string) (*site.Site, error) {
	source, root, err := readScript(path, root)
	if err != nil {
		return nil, err
	}
	name, err := luabind.NameOf(source.path, source.text)
	return &site.Site{Name: name, Root: root}, err
}

func explainUnreadable(path string, err error) error {
	if !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot read the script %s: %w", path, errors.Unwrap(err))
	}
	neighbours, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "*.lua"))
	hint := cmp.Or(suggest.Hint(path, neighbours), suggest.Hint(path+".lua~", neighbours))
	if name := strings.TrimSuffix(filepath.Base(path), ".lua"); hint == "" && scripts.Summary(name) != "" {
		hint = "; for the built-in example, use scrape run " + examplePrefix + name
	}
	return fmt.Errorf("there is no script %s%s", path, hint)
}
