package output

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/gofrs/flock"

	"scrape/runtime/suggest"
)

type format struct {
	// write is nil for JSON Lines, which streams.
	write      func(*Destination, Items) error
	extensions []string
	// needsFile formats cannot go to a stream.
	needsFile bool
	// checkExisting, if set, can refuse to replace a file.
	checkExisting func(path string) error
}

var formats = map[string]format{
	"jsonl":   {extensions: []string{".jsonl", ".ndjson", ".jl"}},
	"json":    {write: writeJSON, extensions: []string{".json"}},
	"csv":     {write: delimited(','), extensions: []string{".csv"}},
	"tsv":     {write: delimited('\t'), extensions: []string{".tsv", ".tab"}},
	"sqlite":  {write: writeSQLite, extensions: []string{".sqlite", ".sqlite3", ".db"}, needsFile: true, checkExisting: checkSQLite},
	"parquet": {write: writeParquet, extensions: []string{".parquet"}},
	"xlsx":    {write: writeXLSX, extensions: []string{".xlsx"}},
}

// Formats lists the formats' names.
func Formats() []string { return slices.Sorted(maps.Keys(formats)) }

// Target says where items go.
type Target struct {
	// File is "" or "-" for Stdout.
	File string
	// Format is "" to go by the file's extension, or for JSON Lines on a stream.
	Format string
	// RawCells leaves out what CSV and TSV add for spreadsheets.
	RawCells bool
	Stdout   io.Writer
}

// IsStdout reports whether the target is standard output.
func (t Target) IsStdout() bool { return t.File == "" || t.File == "-" || t.File == "/dev/stdout" }

// isStream reports whether the target is written in place: standard output, a device or a pipe.
func (t Target) isStream() bool {
	info, err := os.Stat(t.File)
	return t.IsStdout() || (err == nil && !info.Mode().IsRegular() && !info.IsDir())
}

// FormatName is "" if neither the format nor the file's name tells it.
func (t Target) FormatName() string {
	name := strings.ToLower(t.Format)
	for candidate, f := range formats {
		if name == "" && slices.Contains(f.extensions, strings.ToLower(filepath.Ext(t.File))) {
			name = candidate
		}
	}
	if name == "" && t.isStream() {
		return "jsonl"
	}
	return name
}

func (t Target) format() (format, error) {
	name := t.FormatName()
	f, known := formats[name]
	switch {
	case name == "":
		return f, fmt.Errorf("cannot tell the format of %s; end its name in .%s, or give --format",
			t.File, strings.Join(Formats(), ", ."))
	case !known:
		return f, fmt.Errorf("unknown format %s%s", t.Format, suggest.Choice(name, Formats()))
	case f.needsFile && t.isStream():
		return f, fmt.Errorf("the format %s needs a file; name one with -o", name)
	}
	return f, nil
}

// CheckExtension refuses a path whose name tells no format.
func CheckExtension(path string) error {
	for _, f := range formats {
		if slices.Contains(f.extensions, strings.ToLower(filepath.Ext(path))) {
			return nil
		}
	}
	return fmt.Errorf("cannot tell the format of %q; end its name in .%s", path, strings.Join(Formats(), ", ."))
}

// Check finds what is wrong with a target without touching it.
func (t Target) Check() error {
	if info, err := os.Stat(t.File); err == nil && info.IsDir() {
		return fmt.Errorf("cannot write %s: it is a folder", t.File)
	}
	f, err := t.format()
	if err != nil || t.isStream() {
		return err
	}
	if f.checkExisting != nil {
		if err := f.checkExisting(t.File); err != nil {
			return fmt.Errorf("cannot write %s: %w", t.File, err)
		}
	}
	if info, err := os.Stat(filepath.Dir(t.File)); err != nil || !info.IsDir() {
		return fmt.Errorf("cannot write %s: there is no folder %s", t.File, filepath.Dir(t.File))
	}
	return nil
}

// ErrBusy says that a file cannot be written just now.
var ErrBusy = errors.New("another scrape is writing it")

// Destination is an open target. A file is written as FILE.part, and gets its name only when it is whole.
type Destination struct {
	Target
	format format
	out    *bufio.Writer
	device *os.File
	// file is FILE.part, and final the path that it is renamed to.
	file  *os.File
	final string
	lock  *flock.Flock
}

// Open makes sure that the target can be written, and leaves any existing file as it is.
func Open(target Target) (*Destination, error) {
	if err := target.Check(); err != nil {
		return nil, err
	}
	d := &Destination{Target: target}
	d.format, _ = target.format()
	out, err := d.open()
	if err != nil {
		if pathError, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathError.Err
		}
		return nil, fmt.Errorf("cannot write %s: %w", target.File, err)
	}
	d.out = bufio.NewWriterSize(out, 64<<10)
	return d, nil
}

func (d *Destination) open() (out io.Writer, err error) {
	if d.IsStdout() {
		return d.Stdout, nil
	}
	if d.isStream() {
		d.device, err = os.OpenFile(d.File, os.O_WRONLY, 0)
		return d.device, err
	}
	d.final = d.File
	if info, err := os.Lstat(d.File); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		if linked, err := filepath.EvalSymlinks(d.File); err == nil {
			d.final = linked
		}
	}
	if existing, err := os.OpenFile(d.final, os.O_WRONLY, 0); err == nil {
		_ = existing.Close()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	part := d.final + ".part"
	if runtime.GOOS != "windows" && !d.format.needsFile { // elsewhere the lock would bar our own writes, or SQLite's
		lock := flock.New(part, flock.SetPermissions(0o666))
		if locked, err := lock.TryLock(); err == nil && !locked {
			return nil, ErrBusy
		}
		d.lock = lock
	}
	if d.file, err = os.Create(part); err != nil {
		d.Close()
		return nil, err
	}
	if info, err := os.Stat(d.final); err == nil {
		_ = d.file.Chmod(info.Mode().Perm()) // not every file system has modes
	}
	return d.file, nil
}

// Path returns the file's name, or "" for a stream.
func (d *Destination) Path() string {
	if d.final == "" {
		return ""
	}
	return d.File
}

// Streams reports whether items are to be given to Append as they come, rather than to WriteAll at the end.
func (d *Destination) Streams() bool { return d.format.write == nil }

// Append writes one stored item.
func (d *Destination) Append(item []byte) error { return appendLine(d.out, item) }

// Flush passes on what has been appended.
func (d *Destination) Flush() error { return d.out.Flush() }

// WriteAll writes all the items.
func (d *Destination) WriteAll(items Items) error { return d.format.write(d, items) }

// Publish completes the output, and returns the file that holds it, or "". Unless replace is set, an existing
// file stays, and the output keeps the name FILE.part.
func (d *Destination) Publish(replace bool) (string, error) {
	if err := d.Flush(); err != nil || d.file == nil {
		return "", err
	}
	part := d.file
	d.file = nil
	if err := errors.Join(part.Sync(), part.Close()); err != nil {
		return "", err
	}
	if _, err := os.Stat(d.final); err == nil && !replace {
		return part.Name(), nil
	}
	return d.File, os.Rename(part.Name(), d.final)
}

// Close releases the destination. An unpublished FILE.part stays if it holds streamed items.
func (d *Destination) Close() {
	if d.device != nil {
		_ = d.device.Close()
	}
	if d.file != nil {
		info, err := d.file.Stat()
		_ = d.file.Close()
		if !d.Streams() || (err == nil && info.Size() == 0) {
			_ = os.Remove(d.file.Name())
		}
	}
	if d.lock != nil {
		_ = d.lock.Unlock()
	}
}

// IsClosedPipe reports whether err says that the output's reader has gone.
func IsClosedPipe(err error) bool {
	const windowsBrokenPipe, windowsNoData = syscall.Errno(109), syscall.Errno(232)
	return errors.Is(err, syscall.EPIPE) || errors.Is(err, io.ErrClosedPipe) ||
		(runtime.GOOS == "windows" && (errors.Is(err, windowsBrokenPipe) || errors.Is(err, windowsNoData)))
}
