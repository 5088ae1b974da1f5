package fetch

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"scrape/cache"
	"scrape/cache/kv"
	"scrape/runtime/web/weburl"
)

// File is a finished download. The cache holds it in place of the body.
type File struct {
	Path string `json:"path"`
	Size int64  `json:"size"`
}

// File returns what a response to a request with SaveTo was saved as.
func (r *Response) File() File { return fileOf(r.Entry) }

func fileOf(entry *cache.Entry) (file File) {
	_ = json.Unmarshal(entry.Body, &file) // any other body leaves it empty
	return file
}

// isOnDisk reports whether a download's file is still there, and no other request has been saved over it.
func (f *Fetcher) isOnDisk(entry *cache.Entry, key cache.Key) bool {
	file := fileOf(entry)
	if info, err := os.Stat(file.Path); err != nil || info.Size() != file.Size {
		return false
	}
	writer, err := f.Meta.Meta(writerMeta, file.Path)
	return err == nil && (writer == nil || bytes.Equal(writer, key[:]))
}

// partial is what identifies the contents of an unfinished download.
type partial struct {
	Validator string `json:"validator"`
	Total     int64  `json:"total"`
}

// overlap is how much of an unfinished file is fetched again and compared, in case the server's validator is
// missing or is ignored.
const overlap = 16 << 10

// download is one attempt at streaming a request into a hidden file beside its target, and renaming that.
type download struct {
	*Fetcher
	call *Call
	key  cache.Key
	part string
	// had is how much of the file was there, and from where it is asked for.
	had, from int64
	known     partial
	// fresh counts the bytes that this attempt has added.
	fresh int64
}

func (f *Fetcher) newDownload(call *Call, key cache.Key) (*download, error) {
	d := &download{Fetcher: f, call: call, key: key, part: filepath.Join(filepath.Dir(call.SaveTo), fmt.Sprintf(".%x.part", key[:8]))}
	return d, d.diskFailure(os.MkdirAll(filepath.Dir(d.part), 0o777))
}

// prepare asks for the file as it is stored, and only for the part that is missing.
func (d *download) prepare(h *hop) (*hop, error) {
	d.had, d.from, d.fresh, d.known = 0, 0, 0, partial{}
	asked := *h
	asked.header = maps.Clone(h.header)
	asked.header["Accept-Encoding"] = []string{"identity"}
	info, err := os.Stat(d.part)
	if err != nil || h.method != http.MethodGet {
		return &asked, nil //nolint:nilerr // there is nothing to resume
	}
	saved, err := d.Meta.Meta(partMeta, string(d.key[:]))
	if json.Unmarshal(saved, &d.known) == nil && info.Size() > 0 && (d.known.Total > 0 || d.known.Validator != "") {
		d.had, d.from = info.Size(), max(0, info.Size()-overlap)
		asked.header["Range"] = []string{fmt.Sprintf("bytes=%d-", d.from)}
		delete(asked.header, "If-None-Match")
		delete(asked.header, "If-Modified-Since")
		if d.known.Validator != "" {
			asked.header["If-Range"] = []string{d.known.Validator}
		}
	}
	return &asked, err
}

func (d *download) wants(header http.Header) bool { return !d.call.onlyFiles || isFile(header) }

// isFile reports whether a browser would have a response saved, rather than show it as a page.
func isFile(header http.Header) bool { return isAttachment(header) || !isHTML(header) }

func isAttachment(header http.Header) bool {
	return strings.HasPrefix(strings.ToLower(strings.TrimSpace(header.Get("Content-Disposition"))), "attachment")
}

// streams reports whether a response is the file. HTML is first read whole where a hook is to judge it.
func (d *download) streams(response *http.Response) bool {
	judged := (d.call.Blocked != nil || d.call.LoggedOut != nil) && strings.Contains(response.Header.Get("Content-Type"), "html")
	return (response.StatusCode/100 == 2 && d.wants(response.Header) && (!judged || response.StatusCode == http.StatusPartialContent)) ||
		(response.StatusCode == http.StatusRequestedRangeNotSatisfiable && d.had > 0)
}

var errFileChanged = errors.New("the file has changed since its first part was fetched")

// keepArchivePacked drops the coding by which some servers only mean that the file itself is gzipped.
func (d *download) keepArchivePacked(url *weburl.URL, header http.Header) {
	name := d.call.SaveTo
	if strings.HasSuffix(name, "/") {
		name = nameOf(url, header)
	}
	if strings.HasSuffix(strings.ToLower(filepath.Ext(name)), "gz") && strings.HasSuffix(header.Get("Content-Encoding"), "gzip") {
		header.Del("Content-Encoding")
	}
}

// receive writes a response's body to the unfinished file. alive is called whenever bytes arrive.
func (d *download) receive(response *http.Response, alive func()) (err error) {
	file, err := os.OpenFile(d.part, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return d.diskFailure(err)
	}
	defer func() { err = cmp.Or(err, d.diskFailure(file.Close())) }()
	body, closeBody, err := decoded(response)
	if err != nil {
		return err
	}
	defer closeBody()
	total := int64(-1)
	if response.StatusCode == http.StatusPartialContent || response.StatusCode == http.StatusRequestedRangeNotSatisfiable {
		if total, err = d.join(file, response); errors.Is(err, errFileChanged) {
			return cmp.Or(d.diskFailure(file.Truncate(0)), err)
		}
	} else {
		err = d.begin(file, response)
	}
	for buffer := make([]byte, min(64<<10, max(uint64(response.ContentLength), 4<<10))); err == nil; {
		var n int
		n, err = body.Read(buffer)
		alive()
		if _, writeErr := file.Write(buffer[:n]); writeErr != nil {
			return d.diskFailure(writeErr)
		}
		const checkEvery = 4 << 20
		d.fresh += int64(n)
		if d.fresh%checkEvery < int64(n) { // the stores must never meet a full disk
			if err := kv.CheckSpace(filepath.Dir(d.part), 2*checkEvery); err != nil {
				return &Halt{err}
			}
		}
	}
	if !errors.Is(err, io.EOF) {
		return err
	} else if total >= 0 && d.had+d.fresh != total {
		return io.ErrUnexpectedEOF
	}
	// A small file that a power cut empties no longer has its size, and is fetched again.
	const worthSyncing = 1 << 20
	if d.had+d.fresh < worthSyncing {
		return nil
	}
	return d.diskFailure(file.Sync())
}

// begin empties the file, and notes how to resume it. A compressed transfer cannot be.
func (d *download) begin(file *os.File, response *http.Response) error {
	// Some file systems write a file out on closing once it has been truncated, which is slow.
	if info, err := file.Stat(); err != nil || info.Size() > 0 {
		if err := file.Truncate(0); err != nil {
			return d.diskFailure(err)
		}
	}
	d.had = 0
	known := partial{response.Header.Get("Etag"), response.ContentLength}
	if known.Validator == "" || strings.HasPrefix(known.Validator, "W/") {
		known.Validator = response.Header.Get("Last-Modified")
	}
	if response.Header.Get("Content-Encoding") != "" || (known.Total >= 0 && known.Total <= overlap) {
		known = partial{}
	}
	if known == d.known {
		return nil
	}
	saved, _ := json.Marshal(known) // a string and a number cannot fail
	if err := d.Meta.PutMeta(partMeta, string(d.key[:]), saved); err != nil {
		return &Halt{err}
	}
	return nil
}

// join checks that a range continues the file, and leaves both at the place where the new bytes begin.
func (d *download) join(file *os.File, response *http.Response) (total int64, err error) {
	var first, last int64
	_, err = fmt.Sscanf(response.Header.Get("Content-Range"), "bytes %d-%d/%d", &first, &last, &total)
	if err != nil || first != d.from || (d.known.Total > 0 && total != d.known.Total) || total < d.had || response.Header.Get("Content-Encoding") != "" {
		return 0, errFileChanged
	}
	sent, kept := make([]byte, d.had-d.from), make([]byte, d.had-d.from)
	if _, err := io.ReadFull(response.Body, sent); err != nil {
		return 0, io.ErrUnexpectedEOF
	}
	if _, err := file.ReadAt(kept, d.from); err != nil || !bytes.Equal(sent, kept) {
		return 0, errFileChanged
	}
	_, err = file.Seek(d.had, io.SeekStart)
	return total, d.diskFailure(err)
}

// finish gives the file its name, and puts that in the entry in place of a body.
func (d *download) finish(entry *cache.Entry, streamed bool) (err error) {
	if !streamed {
		if err := os.WriteFile(d.part, entry.Body, 0o666); err != nil {
			return d.diskFailure(err)
		}
		d.had, d.fresh = 0, int64(len(entry.Body))
	}
	file := File{d.call.SaveTo, d.had + d.fresh}
	if strings.HasSuffix(file.Path, "/") { // a file keeps its name when the key or the password changes
		if file.Path, err = d.claimName(file.Path, nameOf(weburl.FromSerialized(entry.FinalURL()), entry.Header), salted(d.call.Key(), cache.Key{}, d.Session)); err != nil {
			return err
		}
	}
	entry.Body, _ = json.Marshal(file) // a string and a number cannot fail
	return d.replace(file.Path)
}

// replace renames the file. Whatever the path held before belongs to no request meanwhile, in case of a kill.
func (d *download) replace(path string) error {
	d.naming.Lock()
	defer d.naming.Unlock()
	if _, err := os.Lstat(path); err == nil {
		if err := d.Meta.PutMeta(writerMeta, path, []byte{0}); err != nil {
			return err
		}
	}
	if err := os.Rename(d.part, path); err != nil {
		return d.diskFailure(err)
	}
	return d.Meta.PutMeta(writerMeta, path, d.key[:])
}

// diskFailure makes a full disk stop the run, and any other fault of the file the request's failure.
func (d *download) diskFailure(err error) error {
	if err == nil {
		return nil
	} else if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return &Halt{fmt.Errorf("low disk space: %w", err)}
	}
	if inPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = inPath.Err
	} else if inLink, ok := errors.AsType[*os.LinkError](err); ok {
		err = inLink.Err
	}
	return failure(Limit, d.call.URL, "cannot write %s: %v", d.call.SaveTo, err)
}

// streamFailure names what went wrong while the file was received.
func (d *download) streamFailure(ctx context.Context, h *hop, err error) error {
	var failed *Error
	var halt *Halt
	if errors.As(err, &failed) || errors.As(err, &halt) {
		return err
	}
	changed := errors.Is(err, errFileChanged)
	if err = wireFailure(ctx, h, err, true, true); errors.As(err, &failed) {
		failed.Advanced = d.had > 0 && (d.fresh > 0 || changed)
		failed.unhealthy = !failed.Advanced
	}
	return err
}
