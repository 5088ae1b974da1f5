package markdown

import (
	"strings"
	"unicode/utf8"
)

// escape keeps text from being read as markup. More signs count at the start of a line.
func escape(text string, beginsLine bool) string {
	var out strings.Builder
	digits := len(text) - len(strings.TrimLeft(text, "0123456789"))
	previous := ' '
	for i, c := range text {
		rest := text[i+1:]
		isMarkup := false
		switch c {
		case '\\', '`', '*', '[', ']', '~':
			isMarkup = true
		case '_':
			next, _ := utf8.DecodeRuneInString(rest)
			isMarkup = !isWord(previous) || !isWord(next)
		case '<':
			isMarkup = !strings.HasPrefix(rest, " ")
		case '&':
			isMarkup = beginsEntity(rest)
		case '#', '>', '-', '+', '=', '|', ':':
			isMarkup = beginsLine && i == 0
		case '.', ')':
			isMarkup = beginsLine && i > 0 && i == digits && (rest == "" || rest[0] == ' ')
		}
		if isMarkup {
			out.WriteByte('\\')
		}
		out.WriteRune(c)
		previous = c
	}
	return out.String()
}

// beginsEntity reports whether an ampersand before a text could be read as a character reference.
func beginsEntity(text string) bool {
	const longestName = 33
	name, _, found := strings.Cut(text[:min(len(text), longestName)], ";")
	return found && name != "" && !strings.ContainsFunc(name, func(c rune) bool { return !isWord(c) && c != '#' })
}

// escapeURL makes an address fit between a link's brackets.
func escapeURL(address string) string {
	var out strings.Builder
	for i := range len(address) {
		switch c := address[i]; {
		case c == ' ':
			out.WriteString("%20")
		case c == '`':
			out.WriteString("%60")
		case strings.IndexByte(`()<>\`, c) >= 0, c == '&' && beginsEntity(address[i+1:]):
			out.Write([]byte{'\\', c})
		default:
			out.WriteByte(c)
		}
	}
	return out.String()
}

// escapeTeX spells in other ways what would be a tag, a link or the end of a cell where formulas are not known.
func escapeTeX(source string) string {
	return strings.TrimSpace(strings.NewReplacer("<", `\lt `, "](", "] (", "]:", "] :", `\|`, `\Vert `, "|", `\vert `).Replace(source))
}
