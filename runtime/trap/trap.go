// Package trap recognises, by their URLs, the links that would keep a crawl going for ever or waste it.
package trap

import (
	"path"
	"slices"
	"strings"

	"scrape/runtime/weburl"
)

// The reasons to pass a link over, as the summary gives them.
const (
	Calendar      = "in an endless calendar (traps = false follows them)"
	RepeatingPath = "with a path that repeats itself (traps = false follows them)"
	GrowingQuery  = "with a query that keeps growing (traps = false follows them)"
	Media         = "archives and media (all = true follows them)"
)

// Trail is what the links that led to a page have in common.
type Trail struct {
	// Growth counts those in a row that added to the query, and Steps those that changed only numbers or led
	// from one date to another.
	Growth, Steps int
}

// Check returns the trail of a link on a page, and the reason to pass it over, or "".
func Check(page *weburl.URL, trail Trail, link *weburl.URL) (next Trail, reason string) {
	if link.Path == page.Path && len(link.Query) > len(page.Query) && extends(link.Query, page.Query) {
		next.Growth = trail.Growth + 1
	}
	step := stepBetween(page, link)
	if step.alike || step.isDated() {
		next.Steps = trail.Steps + 1
	}
	const longestGrowth = 10
	switch {
	case repeatsItself(link.Path):
		return next, RepeatingPath
	case next.Growth > longestGrowth || (next.Growth > 0 && repeatsParameter(link.Query)) || strings.Contains(link.Query, "%25252525"):
		return next, GrowingQuery
	case step.leavesThePresent(next.Steps):
		return next, Calendar
	}
	return next, ""
}

// extends reports whether a query holds the whole of another, or all its parameters.
func extends(query, earlier string) bool {
	earlier = strings.TrimPrefix(earlier, "?")
	if strings.Contains(query, earlier) {
		return true
	}
	parameters := strings.Split(query[1:], "&")
	for parameter := range strings.SplitSeq(earlier, "&") {
		if !slices.Contains(parameters, parameter) {
			return false
		}
	}
	return true
}

func repeatsParameter(query string) bool {
	const mostAlike = 2
	counts := map[string]int{}
	for parameter := range strings.SplitSeq(query[1:], "&") {
		if counts[parameter]++; counts[parameter] > mostAlike && parameter != "" {
			return true
		}
	}
	return false
}

// repeatsItself finds a run of segments that comes three times in a row, as a wrong relative link makes it. Numbers
// and single letters do that in ordinary paths, and need more.
func repeatsItself(path string) bool {
	const mostSegments, repeats, repeatsOfShort = 24, 3, 8
	if strings.Count(path, "/") < repeats {
		return false
	}
	segments := strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
	if len(segments) > mostSegments {
		return true
	}
	isWord := func(segment string) bool { return len(segment) > 2 && strings.Trim(segment, "0123456789") != "" }
	for length := 1; length*repeats <= len(segments); length++ {
		for i, alike := length, 0; i < len(segments); i++ {
			if alike++; segments[i] != segments[i-length] {
				alike = 0
			}
			if times := 1 + alike/length; times >= repeatsOfShort || (times >= repeats && (length > 1 || isWord(segments[i])) &&
				slices.ContainsFunc(segments[i-length+1:i+1], func(s string) bool { return strings.Trim(s, "0123456789") != "" })) {
				return true
			}
		}
	}
	return false
}

var mediaExtensions = strings.Fields(`.7z .aac .apk .avi .avif .bin .bmp .bz2 .deb .dmg .exe .flac .flv .gif .gz .ico .iso .jar
	.jpeg .jpg .m4a .m4v .mkv .mov .mp3 .mp4 .mpeg .mpg .msi .ogg .otf .png .psd .rar .rpm .svg .tar .tgz .tif .tiff .ttf .wav
	.webm .webp .wma .wmv .woff .woff2 .xz .zip .zst`)

// IsMedia reports whether a link names an archive, a program, an image, a sound, a film or a font. A wiki's page
// about a file, such as /wiki/File:Cat.jpg, is none.
func IsMedia(link *weburl.URL) bool {
	extension := path.Ext(link.Path)
	if extension == "" || extension == ".html" {
		return false
	}
	_, found := slices.BinarySearch(mediaExtensions, strings.ToLower(extension))
	return found && !strings.Contains(path.Base(link.Path), ":")
}
