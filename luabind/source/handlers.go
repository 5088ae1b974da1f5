package source

import (
	"fmt"
	"slices"

	"scrape/luabind/lua51"
	"scrape/runtime/engine/settings"
	"scrape/runtime/suggest"
)

// CheckHandlers finds the handlers that the script needs or names, and does not define. hasStart says that it has
// start URLs or a start function, or needs none.
func (fs *Files) CheckHandlers(handlers []string, hasStart, hasStartURLs bool) (found []Finding) {
	here := lua51.Position{Source: fs.Main.Name, Line: max(1, fs.Main.siteLine)}
	switch {
	case !hasStart:
		found = append(found, Finding{here, `the script has handlers but nowhere to start; add site { start = "https://..." }`})
	case hasStartURLs && !slices.Contains(handlers, "start"):
		hint := ""
		if near := suggest.Nearest("start", handlers); near != "" {
			hint = "; is on." + near + " meant to be it?"
		}
		found = append(found, Finding{here, "the start URLs need a handler: add function on.start(page)" + hint})
	}
	for _, f := range fs.loaded() {
		for _, use := range f.handlerUses {
			if err := CheckHandler(use.name, handlers); err != nil {
				found = append(found, Finding{use.Position, err.Error()})
			}
		}
	}
	return found
}

// CheckHandler fails for a name that is not among a script's handlers.
func CheckHandler(name string, handlers []string) error {
	if slices.Contains(handlers, name) {
		return nil
	}
	return fmt.Errorf("unknown handler %q: there is no function on.%s%s", name, name, suggest.Choice(name, handlers))
}

// NoteEmits tells the settings what the text of the files read so far shows of the datasets.
func (fs *Files) NoteEmits(s *settings.Settings) {
	for _, f := range fs.loaded() {
		s.Emitted = s.Emitted.With(f.emitted.Names...)
		s.Emitted.IsOpen = s.Emitted.IsOpen || f.emitted.IsOpen
		s.MayEmitOthers = s.MayEmitOthers || f.emitted.IsOpen || f.otherEmits > 0
	}
}

// DefinesHandlers reports whether the text of any file read so far assigns one.
func (fs *Files) DefinesHandlers() bool {
	return slices.ContainsFunc(fs.loaded(), func(f *File) bool { return f.definesHandlers })
}
