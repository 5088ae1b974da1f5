package output

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/gofrs/flock"
)

// ErrBusy says that a file cannot be written just now.
var ErrBusy = errors.New("another scrape is writing it")

// File is an open target other than a database. A file is written as FILE.part, and gets its name only when it is whole.
type File struct {
	Target
	format format
	out    *bufio.Writer
	device *os.File
	// file is FILE.part, and final the path that it is renamed to.
	file  *os.File
	final string
	lock  *flock.Flock
}

// Open makes sure that a target, which has no placeholders, can be written. It leaves any existing file as it is.
func Open(target Target, stdout io.Writer) (*File, error) {
	d := &File{Target: target, format: formats[target.FormatName()]}
	out, err := d.open(stdout)
	if err != nil {
		if pathError, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathError.Err
		}
		return nil, fmt.Errorf("cannot write %s: %w", target, err)
	}
	d.out = bufio.NewWriterSize(out, 64<<10)
	return d, nil
}

func (d *File) open(stdout io.Writer) (out io.Writer, err error) {
	if d.IsStdout() {
		return stdout, nil
	}
	if d.isStream() {
		d.device, err = os.OpenFile(d.To, os.O_WRONLY, 0)
		return d.device, err
	}
	if err := d.MakeFolder(); err != nil {
		return nil, err
	}
	d.final = d.To
	if info, err := os.Lstat(d.To); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		if linked, err := filepath.EvalSymlinks(d.To); err == nil {
			d.final = linked
		}
	}
	if existing, err := os.OpenFile(d.final, os.O_WRONLY, 0); err == nil {
		_ = existing.Close()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	part := d.final + ".part"
	if runtime.GOOS != "windows" { // there the lock would bar our own writes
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
func (d *File) Path() string {
	if d.final == "" {
		return ""
	}
	return d.To
}

// Append writes one stored item.
func (d *File) Append(item []byte) error { return appendLine(d.out, item) }

// Flush passes on what has been appended.
func (d *File) Flush() error { return d.out.Flush() }

// WriteAll writes all the items.
func (d *File) WriteAll(batch Batch) error { return d.format.write(d, batch) }

// Publish completes the output, and returns the file that holds it, or "". Unless replace is set, an existing
// file stays, and the output keeps the name FILE.part.
func (d *File) Publish(replace bool) (string, error) {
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
	return d.To, os.Rename(part.Name(), d.final)
}

// Close releases the file. An unpublished FILE.part stays if it holds streamed items.
func (d *File) Close() {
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
