package trap

import (
	"path"
	"slices"
	"strings"

	"scrape/runtime/web/weburl"
)

var mediaExtensions = strings.Fields(`.7z .aac .apk .avi .avif .bin .bmp .bz2 .deb .dmg .exe .flac .flv .gif .gz .ico .iso .jar
	.jpeg .jpg .m4a .m4v .mkv .mov .mp3 .mp4 .mpeg .mpg .msi .ogg .otf .png .psd .rar .rpm .svg .tar .tgz .tif .tiff .ttf .wav
	.webm .webp .wma .wmv .woff .woff2 .xz .zip .zst`)

// IsMedia reports whether a link seems to name an archive, a program, an image, a sound, a film or a font. A wiki's page
// about a file, such as /wiki/File:Cat.jpg, is none.
func IsMedia(link *weburl.URL) bool {
	extension := path.Ext(link.Path)
	if extension == "" || extension == ".html" {
		return false
	}
	_, found := slices.BinarySearch(mediaExtensions, strings.ToLower(extension))
	return found && !strings.Contains(path.Base(link.Path), ":")
}

// MediaKind is the same for such links as one of them can speak for: it has their host, their extension and their
// first folders, apart from those that look like ids or titles. /repo/blob/a.png and /repo/raw/a.png differ.
func MediaKind(link *weburl.URL) string {
	const foldersKept = 3
	kind, folders := link.Host, strings.FieldsFunc(path.Dir(link.Path), func(r rune) bool { return r == '/' })
	for _, folder := range folders[:min(len(folders), foldersKept)] {
		if len(folder) <= 2 || strings.ContainsAny(folder, "0123456789-_%") {
			folder = "*"
		}
		kind += "/" + folder
	}
	return kind + " " + strings.ToLower(path.Ext(link.Path))
}
