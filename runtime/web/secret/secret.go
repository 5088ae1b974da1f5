// Package secret masks secrets by their values in text that leaves the process. The values are the whole process's,
// as the environment that most of them come from is.
package secret

import (
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"scrape/runtime/web/jsontext"
	"scrape/runtime/web/weburl"
)

// The least lengths at which a value is masked: shorter ones would match ordinary text.
const (
	shortestNamed = 4 // under a name that suggests a secret
	shortest      = 6
)

// mostKept bounds the spellings, of which a server that renews its tokens for months would gather ever more. The one
// that was added longest ago goes first.
const mostKept = 4096

var known struct {
	sync.Mutex
	// added numbers each spelling by its latest Add.
	added map[string]int
	count int
	// masks is nil until it is needed.
	masks *strings.Replacer
}

// Add has values masked from now on, also as URLs, JSON and quoted text spell them.
func Add(values ...string) {
	known.Lock()
	defer known.Unlock()
	if known.added == nil {
		known.added = map[string]int{}
	}
	for _, value := range values {
		value = strings.TrimSpace(value)
		if len(value) < shortestNamed {
			continue
		}
		for _, spelling := range spellings(value) {
			if known.added[spelling] == 0 {
				known.masks = nil
			}
			known.count++
			known.added[spelling] = known.count
		}
	}
	if len(known.added) > mostKept {
		ages := slices.Sorted(maps.Values(known.added))
		maps.DeleteFunc(known.added, func(_ string, age int) bool { return age < ages[len(ages)-mostKept/2] })
	}
}

func spellings(value string) []string {
	quoted, asJSON := strconv.Quote(value), string(jsontext.AppendString(nil, value))
	all := []string{value, weburl.Escape(value), weburl.EscapeForm(value), quoted[1 : len(quoted)-1], asJSON[1 : len(asJSON)-1]}
	for _, before := range []string{"http://h/", "http://h/?"} {
		if url, err := weburl.Parse(before + value); err == nil && len(url.String()) >= len(before+value) {
			all = append(all, strings.TrimPrefix(url.String(), before))
		}
	}
	return all
}

// machineVariables describe the machine, and would hide every path in a log.
var machineVariables = strings.Fields("HOME LANG LC_ALL PATH PWD SHELL TEMP TMP TMPDIR TZ USERPROFILE")

// AddVariable takes a value from the environment. A URL keeps its host, and the plain words of its path.
func AddVariable(name, value string) {
	isNamed := weburl.IsSecretName(name) || strings.Contains(strings.ToLower(name), "hook")
	url, err := weburl.Parse(value)
	switch {
	case slices.Contains(machineVariables, name):
	case err == nil && url.Host != "":
		addParts(url, isNamed)
	case isNamed || len(value) >= shortest:
		Add(value)
		// The token of "Bearer TOKEN" or "user:TOKEN" may be used alone.
		for part := range strings.FieldsFuncSeq(value, func(r rune) bool { return r <= ' ' || strings.ContainsRune(":;,", r) }) {
			if looksLikeToken(part) {
				Add(part)
			}
		}
	}
}

func looksLikeToken(text string) bool {
	const longestWord = 15
	return len(text) > longestWord || (len(text) >= shortest && strings.ContainsFunc(text, unicode.IsDigit))
}

func addParts(url *weburl.URL, isNamed bool) {
	Add(weburl.Secrets(url.String())...)
	for part := range strings.FieldsFuncSeq(url.Target(), func(r rune) bool { return strings.ContainsRune("/?&=", r) }) {
		if looksLikeToken(part) || (isNamed && len(part) >= shortest) {
			Add(part, weburl.Unescape(part))
		}
	}
}

// AddHeader takes the secret parts of a request's headers.
func AddHeader(header map[string][]string) {
	Add(slices.DeleteFunc(weburl.HeaderSecrets(header), func(value string) bool { return len(value) < shortest })...)
}

// Mask hides the values that were added, and what weburl.Redact does.
func Mask(text string) string { return weburl.Redact(MaskValues(text)) }

// MaskValues hides only the values that were added.
func MaskValues(text string) string {
	known.Lock()
	if known.masks == nil {
		var pairs []string
		for _, spelling := range slices.SortedFunc(maps.Keys(known.added), func(a, b string) int { return len(b) - len(a) }) {
			pairs = append(pairs, spelling, "***")
		}
		known.masks = strings.NewReplacer(pairs...)
	}
	masks := known.masks
	known.Unlock()
	return masks.Replace(text)
}

// Within returns the spellings of added values that a text holds.
func Within(text string) (found []string) {
	if MaskValues(text) == text {
		return nil
	}
	known.Lock()
	defer known.Unlock()
	for spelling := range known.added {
		if strings.Contains(text, spelling) {
			found = append(found, spelling)
		}
	}
	return found
}

// Writer masks each write by itself.
type Writer struct{ Out io.Writer }

func (w Writer) Write(text []byte) (int, error) {
	_, err := io.WriteString(w.Out, MaskValues(string(text)))
	return len(text), err
}
