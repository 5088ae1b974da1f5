package htmltree

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// addRawElement adds an element whose contents are not markup, and reads them and its end tag.
func (b *builder) addRawElement(t *tag) {
	element := b.addElement(t)
	start := b.at
	var end int
	if t.atom == atom.Script {
		end = scriptEnd(b.source, start)
	} else {
		end = rawEnd(b.source, start, t.name)
	}
	text := b.source[start:end]
	switch t.atom {
	case atom.Title:
		text = b.decode(start, end, false)
	case atom.Textarea:
		text = withoutFirstNewline(b.decode(start, end, false))
	}
	if text != "" {
		appendChild(element, b.newNode(html.TextNode, text))
	}
	b.at = end
	if end < len(b.source) {
		b.readTag(end+len("</"), new(tag))
	}
}

func withoutFirstNewline(text string) string {
	return strings.TrimPrefix(strings.TrimPrefix(text, "\r"), "\n")
}

// beginsWithName reports whether text begins with a whole tag name.
func beginsWithName(text, name string) bool {
	return len(text) > len(name) && hasCaselessPrefix(text, name) && classes[text[len(name)]]&(space|slash|closer) != 0
}

// rawEnd returns the place of an element's end tag, or the end of s.
func rawEnd(s string, from int, name string) int {
	for {
		offset := strings.Index(s[from:], "</")
		if offset < 0 {
			return len(s)
		}
		from += offset + len("</")
		if beginsWithName(s[from:], name) {
			return from - len("</")
		}
	}
}

// scriptEnd is rawEnd for a script, in which "<!--" lets a "<script>" hide the next end tag.
func scriptEnd(s string, from int) int {
	for {
		offset := strings.IndexByte(s[from:], '<')
		if offset < 0 {
			return len(s)
		}
		from += offset
		switch rest := s[from:]; {
		case strings.HasPrefix(rest, "<!--"):
			var ended bool
			from, ended = afterEscape(s, from+len("<!--"))
			if ended {
				return from
			}
		case beginsWithName(rest, "</script"):
			return from
		default:
			from++
		}
	}
}

// afterEscape returns the place where a script's "<!--" loses its force, and whether the script ends there.
// Unlike the standard, x/net/html ends the escape at a "<" that begins no tag.
func afterEscape(s string, from int) (place int, ended bool) {
	for hidden := false; ; from++ {
		offset := strings.IndexAny(s[from:], "<>")
		if offset < 0 {
			return len(s), true
		}
		from += offset
		switch rest := s[from:]; {
		case rest[0] == '>':
			if strings.HasSuffix(s[:from], "--") {
				return from, false
			}
		case beginsWithName(rest, "</script"):
			if !hidden {
				return from, true
			}
			hidden = false
		case hidden:
		case beginsWithName(rest, "<script"):
			hidden = true
		case len(rest) > 1 && classes[rest[1]]&(letter|slash) == 0:
			return from + 1, false
		}
	}
}
