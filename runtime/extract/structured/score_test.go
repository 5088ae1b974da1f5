package structured

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"scrape/runtime/extract/extracttest"
	"scrape/runtime/extract/value"
	. "scrape/runtime/testenv"
)

type corpusCase struct {
	ID, Syntax, File, URL string
	Expected              json.RawMessage
}

func (c corpusCase) read(t *testing.T, folder string, tally *Tally) *value.Object {
	root := extracttest.Page(t, folder, c.File, c.URL)
	return Timed(tally, func() *value.Object {
		data, isWhole := Read(root)
		Equal(t, c.ID+" is whole", isWhole, true)
		return data
	})
}

var (
	blankName = regexp.MustCompile(`"_:[^"]*"`)
	// hyphenatedPrefix is a namespace's key, of which extruct keeps only the last word.
	hyphenatedPrefix = regexp.MustCompile(`"\w+-(\w+":)`)
)

// canonical writes JSON so that equal values are equal texts: in RDFa, order and the names of blank nodes mean
// nothing, and microdata's strict cases only wrap single values in lists.
func canonical(t *testing.T, syntax, text string) string {
	if syntax == "opengraph" {
		text = hyphenatedPrefix.ReplaceAllString(text, `"$1`)
	}
	var parsed any
	Must(t, json.Unmarshal([]byte(blankName.ReplaceAllString(text, `"_:"`)), &parsed))
	var write func(v any) string
	write = func(v any) string {
		var parts []string
		switch v := v.(type) {
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(v)) {
				parts = append(parts, key+": "+write(v[key]))
			}
			return "{" + strings.Join(parts, ",\n") + "}"
		case []any:
			for _, member := range v {
				parts = append(parts, write(member))
			}
			if syntax == "rdfa" {
				slices.Sort(parts)
			} else if syntax == "microdata" && len(parts) == 1 {
				return parts[0]
			}
			return "[" + strings.Join(parts, ",\n") + "]"
		}
		written, err := json.Marshal(v)
		Must(t, err)
		return string(written)
	}
	return write(parsed)
}

// difference shows the lines that only one side has.
func difference(got, want string) (lines string) {
	for sign, sides := range map[string][2]string{"\n+ ": {got, want}, "\n- ": {want, got}} {
		for line := range strings.SplitSeq(sides[0], "\n") {
			if !strings.Contains(sides[1], line) {
				lines += sign + line
			}
		}
	}
	return lines
}

// TestScore counts a case of all syntaxes once for each. Dublin Core is not read, and counts as wrong.
func TestScore(t *testing.T) {
	tallies := map[string]*Tally{"json-ld": {}, "microdata": {}, "opengraph": {}, "rdfa": {}, "microformat": {}, "dublincore": {}}
	var timing Tally
	for _, c := range Cases[corpusCase](t, "structured") {
		data, expected := c.read(t, "structured", &timing), map[string]json.RawMessage{c.Syntax: c.Expected}
		if c.Syntax == "all" {
			clear(expected)
			Must(t, json.Unmarshal(c.Expected, &expected))
		}
		for syntax, wanted := range expected {
			key := strings.NewReplacer("-", "", "format", "formats").Replace(syntax)
			got, want := canonical(t, syntax, value.JSON(data.Get(key))), canonical(t, syntax, string(wanted))
			tallies[syntax].Add(t, got == want, c.ID, syntax, difference(got, want))
		}
	}
	var rest Tally
	for _, syntax := range []string{"json-ld", "microdata", "opengraph"} {
		floor := 1.0
		if syntax == "opengraph" { // one case wants the tags of a prefix declared by xmlns, and another wants them left out
			floor = 0.75
		}
		tallies[syntax].Stopwatch = timing.Stopwatch
		tallies[syntax].Report(t, "structured: "+syntax, floor)
		delete(tallies, syntax)
	}
	tallies["rdfa"].Stopwatch = timing.Stopwatch
	tallies["rdfa"].Report(t, "structured: rdfa", 0.82)
	var suite Tally
	for _, c := range Cases[corpusCase](t, "microformats") {
		data := c.read(t, "microformats", &suite)
		whole := value.Of("items", data.Get("microformats")).With("rels", data.Get("rels")).With("rel-urls", data.Get("rel_urls"))
		got, want := canonical(t, "", value.JSON(whole)), canonical(t, "", string(c.Expected))
		suite.Add(t, got == want, c.ID, difference(got, want))
	}
	suite.Report(t, "structured: microformats' own suite", 0.94)
	tallies["suite"], rest.Stopwatch = &suite, timing.Stopwatch
	for _, tally := range tallies {
		rest.Right, rest.Cases = rest.Right+tally.Right, rest.Cases+tally.Cases
	}
	rest.Report(t, "structured: all but the first three", 0.919)
}
