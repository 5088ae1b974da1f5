package fetch

import (
	"cmp"
	"io"
	"mime"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"scrape/runtime/web/weburl"
)

// dispositionParameter matches a name with a quoted value, which may lack its end, or with any text up to a semicolon.
var dispositionParameter = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`([\w*-]+)\s*=\s*(?:"((?:\\.|[^"\\]|"+[^";\s])*)"?|([^;]*))`)
})

// dispositionName returns the file's name in a Content-Disposition, or "". Like a browser, and unlike package mime, it takes
// unquoted spaces, a missing type, repeated parameters, and names in percent-encoding, encoded words or raw Latin-1.
func dispositionName(header string) string {
	if !utf8.ValidString(header) {
		header = decodeText("windows-1252", header)
	}
	values := map[string]string{}
	for _, match := range dispositionParameter().FindAllStringSubmatch(header, -1) {
		name := strings.ToLower(match[1])
		values[name] = cmp.Or(values[name], strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(match[2]), strings.TrimSpace(match[3]))
	}
	if parts := strings.SplitN(values["filename*"], "'", 3); len(parts) == 3 && parts[2] != "" { // a charset, a language, the name
		return decodeText(parts[0], weburl.Unescape(parts[2]))
	}
	name := cmp.Or(values["filename"], values["filename*"])
	if decoded, err := (&mime.WordDecoder{CharsetReader: charset.NewReaderLabel}).DecodeHeader(name); err == nil && decoded != name {
		return decoded
	} else if decoded := weburl.Unescape(name); utf8.ValidString(decoded) {
		return decoded
	}
	return name
}

// decodeText leaves a text as it is if its charset is unknown.
func decodeText(label, text string) string {
	reader, err := charset.NewReaderLabel(label, strings.NewReader(text))
	if err != nil {
		return text
	}
	decoded, _ := io.ReadAll(reader) // invalid bytes are replaced
	return string(decoded)
}
