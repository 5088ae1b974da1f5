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
	"scrape/runtime"
	"scrape/runtime/suggest"
	"scrape/scripts"
)

// openScript compiles a script or an example, and names its site's folder. root may be "".
func openScript(path, root string) (*luabind.Script, *runtime.Site, error) {
	var source []byte
	var err error
	if name, isExample := strings.CutPrefix(path, examplePrefix); isExample {
		path = strings.TrimSuffix(name, ".lua") + ".lua"
		source, err = scripts.Source(name)
		// Apart from the sites of any scripts in this folder, one of which may have the same name.
		root = filepath.Join(cmp.Or(root, os.Getenv("SCRAPE_DIR"), ".scrape"), ".examples")
	} else if source, err = os.ReadFile(path); err != nil {
		err = explainUnreadable(path, err)
	}
	if err != nil {
		return nil, nil, err
	}
	script, err := luabind.Compile(path, source)
	if err != nil {
		return nil, nil, err
	}
	root = cmp.Or(root, os.Getenv("SCRAPE_DIR"), filepath.Join(filepath.Dir(path), ".scrape"))
	return script, &runtime.Site{Name: script.Name(), Root: root}, nil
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
