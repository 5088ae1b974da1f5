package fetch

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"scrape/cache"
	"scrape/runtime/web/weburl"
)

// SaveTarget returns a download's SaveTo: a file's path, or a folder's with a final "/". It refuses a path that
// climbs back out of a folder that it has named, which is how a page's text would escape.
func SaveTarget(typed string) (string, error) {
	segments := strings.FieldsFunc(typed, func(r rune) bool { return r == '/' || r == '\\' })
	for len(segments) > 0 && (segments[0] == ".." || segments[0] == ".") {
		segments = segments[1:]
	}
	if typed == "" || slices.Contains(segments, "..") || strings.ContainsRune(typed, 0) {
		return "", fmt.Errorf("%q is empty or leads out of its folder; end the path with / to have the file named safely", typed)
	}
	info, err := os.Stat(typed)
	if strings.HasSuffix(filepath.ToSlash(typed), "/") || (err == nil && info.IsDir()) {
		return strings.TrimSuffix(filepath.Clean(typed), "/") + "/", nil
	}
	return filepath.Clean(typed), nil
}

var windowsDevice = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^(con|prn|aux|nul|com\d|lpt\d)(\.|$)`) })

var extensionsByType = map[string]string{
	"text/html": ".html", "text/plain": ".txt", "text/csv": ".csv", "application/json": ".json", "application/xml": ".xml", "text/xml": ".xml",
	"application/pdf": ".pdf", "application/zip": ".zip", "image/jpeg": ".jpg", "image/png": ".png", "image/gif": ".gif",
	"image/webp": ".webp", "image/svg+xml": ".svg", "audio/mpeg": ".mp3", "video/mp4": ".mp4",
}

// nameOf returns the name under which a response is saved.
func nameOf(url *weburl.URL, header http.Header) string {
	name := cmp.Or(dispositionName(header.Get("Content-Disposition")), weburl.Unescape(path.Base(url.Path)))
	name = SafeName(name[strings.LastIndexAny(name, `/\`)+1:])
	if name == "" {
		name = SafeName(strings.NewReplacer(":", "_", ".", "_", "[", "", "]", "").Replace(url.Host))
	}
	if extensionOf(name) == "" {
		mediaType, _, _ := strings.Cut(header.Get("Content-Type"), ";")
		name += extensionsByType[strings.TrimSpace(mediaType)]
	}
	return name
}

func extensionOf(name string) string {
	const longest = 12
	if extension := path.Ext(name); len(extension) <= longest {
		return extension
	}
	return ""
}

// SafeName makes a text the name of one plain, visible file on every system. It returns "" if nothing is left of it.
func SafeName(name string) string {
	name = strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) || r == unicode.ReplacementChar || strings.ContainsRune(`<>:"|?*/\`, r) {
			return '_'
		}
		return r
	}, name)
	name = strings.TrimRight(strings.TrimLeft(name, ".-~ "), ". ")
	const longestStem = 120
	extension := extensionOf(name)
	stem := strings.TrimSuffix(name, extension)
	if windowsDevice().MatchString(stem) {
		stem = "_" + stem
	}
	return strings.ToValidUTF8(stem[:min(len(stem), longestStem)], "") + extension
}

// claimName returns the path in a folder for a request's file. A name that another request or the user has gets a
// part of the request's key. Letter case is ignored, as some file systems do.
func (f *Fetcher) claimName(folder, name string, key cache.Key) (string, error) {
	f.naming.Lock()
	defer f.naming.Unlock()
	wanted := filepath.Join(folder, name)
	owner, err := f.Meta.Meta(fileMeta, strings.ToLower(wanted))
	if err != nil || string(owner) == string(key[:]) {
		return wanted, err
	}
	if _, statErr := os.Lstat(wanted); owner == nil && errors.Is(statErr, fs.ErrNotExist) {
		return wanted, f.Meta.PutMeta(fileMeta, strings.ToLower(wanted), key[:])
	}
	extension := filepath.Ext(name)
	return fmt.Sprintf("%s-%x%s", strings.TrimSuffix(wanted, extension), key[:6], extension), nil
}
