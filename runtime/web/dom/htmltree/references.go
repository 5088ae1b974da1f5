package htmltree

import "strings"

// decode returns a part of the source with its character references replaced. Parts must come in order.
func (s *scanner) decode(from, to int, inAttribute bool) string {
	if s.nextAmpersand >= to {
		return s.source[from:to]
	}
	return s.decodeAny(from, to, inAttribute)
}

func (s *scanner) findAmpersand(from int) {
	if offset := strings.IndexByte(s.source[from:], '&'); offset >= 0 {
		s.nextAmpersand = from + offset
	} else {
		s.nextAmpersand = len(s.source)
	}
}

func (s *scanner) decodeAny(from, to int, inAttribute bool) string {
	if s.nextAmpersand < from {
		s.findAmpersand(from)
	}
	start := -1 // in s.decoded, once something has been replaced
	for s.nextAmpersand < to {
		at := s.nextAmpersand
		reference := referenceAt(s.source[at:to], inAttribute)
		if meaning := meaningOf(reference, inAttribute); meaning != reference {
			if start < 0 {
				start = s.makeRoom(to - from)
			}
			s.decoded.WriteString(s.source[from:at])
			s.decoded.WriteString(meaning)
			from = at + len(reference)
		}
		s.findAmpersand(at + len(reference))
	}
	if start < 0 {
		return s.source[from:to]
	}
	s.decoded.WriteString(s.source[from:to])
	return s.decoded.String()[start:]
}

// makeRoom returns the place in s.decoded at which a string of about that size can be written without a copy.
func (s *scanner) makeRoom(size int) int {
	if s.decoded.Cap()-s.decoded.Len() < size {
		s.decoded.Reset()
		s.decoded.Grow(max(size, min(2048, len(s.source))))
	}
	return s.decoded.Len()
}

// referenceAt returns as much of text, which begins with "&", as could be one reference.
func referenceAt(text string, inAttribute bool) string {
	end := 1
	isNumeric := strings.HasPrefix(text, "&#")
	if isNumeric {
		end++
	}
	for end < len(text) && (classes[text[end]]&letter != 0 || text[end]-'0' < 10) {
		end++
	}
	switch {
	case end < len(text) && text[end] == ';':
		end++
	case end < len(text) && text[end] == '=' && inAttribute && !isNumeric: // a parameter of a URL
		return "&"
	}
	return text[:end]
}

func meaningOf(reference string, inAttribute bool) string {
	switch reference {
	case "&", "&amp;":
		return "&"
	case "&nbsp;":
		return "\u00a0"
	case "&quot;":
		return `"`
	case "&lt;":
		return "<"
	case "&gt;":
		return ">"
	}
	return rareMeaningOf(reference, inAttribute)
}
