package output

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"scrape/runtime/suggest"
)

type format struct {
	// write is nil for JSON Lines, which streams, and for a database.
	write      func(*File, Batch) error
	extensions []string
}

// The formats that are databases. PostgreSQL is told by a URL, and is not among Formats.
const (
	SQLite     = "sqlite"
	PostgreSQL = "postgres"
)

var formats = map[string]format{
	"jsonl":   {extensions: []string{".jsonl", ".ndjson", ".jl"}},
	"json":    {write: writeJSON, extensions: []string{".json"}},
	"csv":     {write: delimited(','), extensions: []string{".csv"}},
	"tsv":     {write: delimited('\t'), extensions: []string{".tsv", ".tab"}},
	SQLite:    {extensions: []string{".sqlite", ".sqlite3", ".db"}},
	"parquet": {write: writeParquet, extensions: []string{".parquet"}},
	"xlsx":    {write: writeXLSX, extensions: []string{".xlsx"}},
}

// Formats lists the names of those that a file can have.
func Formats() []string { return slices.Sorted(maps.Keys(formats)) }

// Mode is what a run does to the rows that a database's table has.
type Mode string

// The modes.
const (
	Replace Mode = ""
	Append  Mode = "append"
	Upsert  Mode = "upsert"
)

// Target says where items go.
type Target struct {
	// To is a file, a PostgreSQL URL, or "" or "-" for standard output. A file's name and Table may hold placeholders.
	To string
	// Format is "" to go by the file's extension, or for JSON Lines on a stream.
	Format string
	// Mode and Table are for a database. Table names that of the default dataset or the only one, or with {dataset} all of them.
	Mode  Mode
	Table string
	// RawCells leaves out what CSV and TSV add for spreadsheets.
	RawCells bool
	// MakesFolders says that the file's folder need not exist.
	MakesFolders bool
}

// IsStdout reports whether the target is standard output.
func (t Target) IsStdout() bool { return t.To == "" || t.To == "-" || t.To == "/dev/stdout" }

// isStream reports whether the target is written in place: standard output, a device or a pipe.
func (t Target) isStream() bool {
	info, err := os.Stat(t.To)
	return t.IsStdout() || (err == nil && !info.Mode().IsRegular() && !info.IsDir())
}

// IsURL reports whether To is no path.
func (t Target) IsURL() bool { return strings.Contains(t.To, "://") }

// IsDatabase reports whether the items land in tables.
func (t Target) IsDatabase() bool { return t.FormatName() == SQLite || t.FormatName() == PostgreSQL }

// Streams reports whether items are written as they come. The other formats need to see them all first.
func (t Target) Streams() bool { return t.FormatName() == "jsonl" }

// String names the target for people. A URL loses its user, password and query.
func (t Target) String() string {
	scheme, rest, isURL := strings.Cut(t.To, "://")
	if !isURL {
		return t.To
	}
	address, _, _ := strings.Cut(rest, "?")
	if strings.Contains(rest[len(address):], "@") { // it may end a password that holds a question mark
		return scheme + "://…"
	}
	return scheme + "://" + address[strings.LastIndexByte(address, '@')+1:]
}

// FormatName is "" if neither the format nor the file's name tells it.
func (t Target) FormatName() string {
	if strings.HasPrefix(t.To, "postgres://") || strings.HasPrefix(t.To, "postgresql://") {
		return PostgreSQL
	}
	name := cmp.Or(strings.ToLower(t.Format), FormatOf(t.To))
	if name == "" && t.isStream() {
		return "jsonl"
	}
	return name
}

// FormatOf returns the format that a file's name tells, or "".
func FormatOf(path string) string {
	for name, f := range formats {
		if slices.Contains(f.extensions, strings.ToLower(filepath.Ext(path))) {
			return name
		}
	}
	return ""
}

// The placeholders that depend on the script.
const (
	SitePlaceholder    = "{site}"
	datasetPlaceholder = "{dataset}"
)

var placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{[^{}]*\}`) })

// Resolve fills in all placeholders but {dataset}, for a run that has started at a time, in that time's zone.
func (t Target) Resolve(site string, started time.Time) Target {
	values := strings.NewReplacer(SitePlaceholder, site, "{date}", started.Format(time.DateOnly), "{time}", started.Format("150405"))
	t.Table = values.Replace(t.Table)
	if !t.IsURL() {
		t.MakesFolders = t.MakesFolders || placeholder().MatchString(filepath.Dir(t.To))
		t.To = values.Replace(t.To)
	}
	return t
}

// ResolveAll is Resolve for several.
func ResolveAll(targets []Target, site string, started time.Time) (resolved []Target) {
	for _, t := range targets {
		resolved = append(resolved, t.Resolve(site, started))
	}
	return resolved
}

// IsDated reports whether the file's name holds the run's day or time.
func (t Target) IsDated() bool {
	return strings.Contains(t.To, "{date}") || strings.Contains(t.To, "{time}")
}

// IsPerDataset reports whether each dataset has a file of its own.
func (t Target) IsPerDataset() bool { return !t.IsURL() && strings.Contains(t.To, datasetPlaceholder) }

// ForDataset returns the target that has one dataset's items.
func (t Target) ForDataset(name string) Target {
	if t.IsPerDataset() {
		t.To = strings.ReplaceAll(t.To, datasetPlaceholder, name)
	}
	return t
}

// Part is one file or database of a target, with the datasets that it has.
type Part struct {
	Target   Target
	Datasets []string
	isAlone  bool
}

// Split returns the parts that some datasets go to.
func (t Target) Split(datasets []string) (parts []Part) {
	if !t.IsPerDataset() {
		return []Part{{Target: t, Datasets: datasets}}
	}
	for _, name := range datasets {
		parts = append(parts, Part{t.ForDataset(name), []string{name}, true})
	}
	return parts
}

// Tables returns the names of some datasets' tables.
func (t Target) Tables(datasets []string) (names []string, err error) {
	isUsed := t.Table == "" || (t.FormatName() == PostgreSQL && strings.Contains(t.Table, ".")) // it names the schema too
	for _, name := range datasets {
		if t.Table != "" && (name == DefaultDataset || len(datasets) == 1 || strings.Contains(t.Table, datasetPlaceholder)) {
			name, isUsed = strings.ReplaceAll(t.Table, datasetPlaceholder, name), true
		} else if t.Table != "" && strings.EqualFold(t.Table, name) {
			return nil, fmt.Errorf("the table %s is that of the dataset of that name; choose another", name)
		}
		names = append(names, name)
	}
	if !isUsed {
		return nil, fmt.Errorf("the table %s would be that of the dataset items, and there is none; write it as '%[1]s_{dataset}'", t.Table)
	}
	return names, CheckParts(names)
}

// Validate finds what is wrong with a target as it is written.
func (t Target) Validate() error {
	name, patterns := t.FormatName(), t.Table
	if !t.IsURL() {
		patterns += t.To
	}
	for _, found := range placeholder().FindAllString(patterns, -1) {
		if !slices.Contains([]string{SitePlaceholder, datasetPlaceholder, "{date}", "{time}"}, found) {
			return fmt.Errorf("%s is unknown; a name may hold {site}, {dataset}, {date} and {time}", found)
		}
	}
	_, isKnown := formats[name]
	switch {
	case name == PostgreSQL && t.IsURL():
	case strings.HasPrefix(t.To, "postgres:") || strings.Contains(t.To, "password="): // it is not shown, since it may hold one
		return errors.New("a database is written as postgres://user:password@host/name")
	case t.IsURL():
		return fmt.Errorf("cannot write to %s; an output is a file, or a URL that begins with postgres://", t)
	case name == "":
		return fmt.Errorf("cannot tell the format of %s; end its name in .%s, or give --format", t, strings.Join(Formats(), ", ."))
	case !isKnown:
		return fmt.Errorf("unknown format %s%s", t.Format, suggest.Choice(name, Formats()))
	case name != SQLite && (t.Mode != Replace || t.Table != ""):
		return fmt.Errorf("%s is no database, so it has no table to name, append to or upsert into; use SQLite (.db) or PostgreSQL", cmp.Or(t.To, "standard output"))
	case name == SQLite && t.isStream():
		return errors.New("the format sqlite needs a file; name one with -o")
	}
	return nil
}

// Check finds what is wrong with a resolved target, without touching it.
func (t Target) Check() error {
	if info, err := os.Stat(t.To); err == nil && info.IsDir() {
		return fmt.Errorf("cannot write %s: it is a folder", t)
	}
	if err := t.Validate(); err != nil || t.isStream() || t.IsURL() || t.MakesFolders {
		return err
	}
	if info, err := os.Stat(filepath.Dir(t.To)); err != nil || !info.IsDir() {
		return fmt.Errorf("cannot write %s: there is no folder %s", t, filepath.Dir(t.To))
	}
	return nil
}

// MakeFolder makes that of the target's file, if it is to be made.
func (t Target) MakeFolder() error {
	if !t.MakesFolders || t.IsURL() {
		return nil
	}
	return os.MkdirAll(filepath.Dir(t.To), 0o777)
}

// CheckAll finds what is wrong with any of a site's targets.
func CheckAll(targets []Target, site string) error {
	for _, t := range ResolveAll(targets, site, time.Now()) {
		if err := t.Check(); err != nil {
			return err
		}
	}
	return nil
}

// Places finds a file, stream or table that two resolved targets would share. The zero value has none.
type Places struct{ taken map[[2]string]bool }

// Take adds those to which a target would write some datasets.
func (p *Places) Take(target Target, datasets []string) (err error) {
	if p.taken == nil {
		p.taken = map[[2]string]bool{}
	}
	for _, part := range target.Split(datasets) {
		t, tables := part.Target, []string{""}
		if t.IsDatabase() {
			if tables, err = t.Tables(part.Datasets); err != nil {
				return fmt.Errorf("cannot write %s: %w", t, err)
			}
		}
		place, shown := t.To, t.String()
		if t.IsStdout() {
			place, shown = "", "standard output"
		} else if absolute, err := filepath.Abs(t.To); err == nil && !t.IsURL() {
			place = absolute
		}
		for _, table := range tables {
			if p.taken[[2]string{place, table}] && table == "" {
				return fmt.Errorf("%s is named as an output twice", shown)
			} else if p.taken[[2]string{place, table}] {
				return fmt.Errorf("the table %s of %s would be written twice; give each output its own tables, with a name such as '{site}_{dataset}'", table, shown)
			}
			p.taken[[2]string{place, table}] = true
		}
	}
	return nil
}
