package app

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"scrape/luabind/source"
	"scrape/runtime/engine/task"
)

// Check returns a script's findings, with paths that lead to their files from the working folder. If it does not
// compile, the one line says why.
func Check(path string) (lines []string, compiles bool, err error) {
	var report *source.Report
	script, _, err := Compile(path, "")
	if err == nil {
		report, err = script.Check()
	}
	folder := strings.TrimSuffix(path, filepath.Base(path))
	if inScript, ok := errors.AsType[*task.ScriptError](err); ok {
		return []string{folder + inScript.Message}, false, nil
	} else if err != nil {
		return nil, false, err
	}
	for _, finding := range report.Findings {
		lines = append(lines, fmt.Sprint(folder, finding))
	}
	return lines, true, nil
}
