package luabind

import (
	"net/http"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"scrape/runtime/engine/health"
	"scrape/runtime/web/dom"
)

// noteValues tells the engine what a selector has found, for learn --repair. Only a page that a URL alone brings back
// will do.
func (c *call) noteValues(use health.SelectorUse, from node, selector *dom.Selector) {
	const valuesKept = 5
	_, method, _ := strings.Cut(c.name, ":")
	if from.page == nil || from.page.Method != http.MethodGet || use.Text == "" {
		return
	}
	w := health.SelectorRecord{File: use.File, Line: use.Line, Method: method, Selector: use.Text}
	found := health.SelectorValue{URL: from.page.URL}
	if from.Node != from.Document().Root() {
		found.Within = strings.Clone(health.Excerpt(from.Text()))
		if found.Within == "" {
			return
		}
	}
	isPlural := strings.HasSuffix(method, "s") || method == "all" || method == "follow"
	for match := range from.Select(selector) {
		var value string
		switch strings.TrimSuffix(method, "s") {
		case "attr":
			w.Attribute = lua.LVAsString(c.arg(2))
			value, _ = match.Attr(w.Attribute)
		case "link", "follow":
			if link, isLink := match.Link(); isLink {
				value = link.String()
			}
		case "own_text":
			value = match.OwnText()
		case "text_after":
			value, _ = match.TextAfter()
		case "text", "all", "find", "html", "table", "form":
			value = match.Text()
		}
		value = health.Excerpt(value)
		if value != "" && !slices.Contains(found.Values, value) {
			found.Values = append(found.Values, strings.Clone(value))
		}
		if !isPlural || len(found.Values) == valuesKept {
			break
		}
	}
	w.Found = []health.SelectorValue{found}
	if len(found.Values) > 0 {
		c.in.task.NoteValues(w)
	}
}
