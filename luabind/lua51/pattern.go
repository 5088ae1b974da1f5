package lua51

import (
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// matcher matches one Lua pattern against one text, by backtracking as the reference manual describes. Faults in
// the pattern are raised when matching reaches them, as in Lua.
type matcher struct {
	L             *lua.LState
	text, pattern string
	captures      []span
	steps, depth  int
	// deadEnds has a bit for each pair of positions known not to match. It is made only once a match has taken
	// long, and turns exponential backtracking into polynomial.
	deadEnds []uint64
}

type span struct{ start, end int }

// Values of span.end that are not positions.
const (
	openCapture     = -1
	positionCapture = -2
)

const (
	noMatch      = -1
	maxCaptures  = 32
	maxDepth     = 20_000
	pollEvery    = 1 << 16
	maxDeadEnds  = 1 << 28
	specialBytes = "^$*+?.()[%-"
)

// byteAt returns 0 outside the string, as C sees its end.
func byteAt(s string, i int) byte {
	if i < 0 || i >= len(s) {
		return 0
	}
	return s[i]
}

// search returns the first match at or after from; end is noMatch if there is none.
func (m *matcher) search(from int, anchored bool) (start, end int) {
	first := byteAt(m.pattern, 0)
	literalFirst := !anchored && m.pattern != "" && strings.IndexByte(specialBytes, first) < 0 &&
		strings.IndexByte("*?-", byteAt(m.pattern, 1)) < 0
	for start = from; start <= len(m.text); start++ {
		if literalFirst {
			skipped := strings.IndexByte(m.text[start:], first)
			if skipped < 0 {
				break
			}
			start += skipped
		}
		m.captures = m.captures[:0]
		end = m.match(start, 0)
		if end != noMatch || anchored {
			return start, end
		}
	}
	return 0, noMatch
}

func (m *matcher) countSteps(n int) {
	before := m.steps
	m.steps += n
	if m.steps/pollEvery == before/pollEvery {
		return
	}
	Poll(m.L)
	states := (len(m.text) + 1) * (len(m.pattern) + 1)
	if m.deadEnds == nil && m.steps > 4*states && states < maxDeadEnds && !m.hasBackReference() {
		m.deadEnds = make([]uint64, states/64+1)
	}
}

func (m *matcher) hasBackReference() bool {
	for i := range len(m.pattern) {
		if m.pattern[i] == '%' && isInClass(byteAt(m.pattern, i+1), 'd') {
			return true
		}
	}
	return false
}

// match returns where the pattern from p on ends if it matches the text at s.
func (m *matcher) match(s, p int) int {
	m.countSteps(1)
	state := s*(len(m.pattern)+1) + p
	if m.deadEnds != nil && m.deadEnds[state/64]&(1<<(state%64)) != 0 {
		return noMatch
	}
	m.depth++
	if m.depth > maxDepth {
		m.depth = 0
		Errorf(m.L, "pattern too complex")
	}
	end := m.matchItems(s, p)
	m.depth--
	if end == noMatch && m.deadEnds != nil {
		m.deadEnds[state/64] |= 1 << (state % 64)
	}
	return end
}

func (m *matcher) matchItems(s, p int) int {
	for p < len(m.pattern) && s != noMatch {
		item, next := m.pattern[p], byteAt(m.pattern, p+1)
		switch {
		case item == '(' && next == ')':
			return m.openCapture(span{s, positionCapture}, p+2)
		case item == '(':
			return m.openCapture(span{s, openCapture}, p+1)
		case item == ')':
			return m.closeCapture(s, p+1)
		case item == '$' && p+1 == len(m.pattern):
			if s != len(m.text) {
				return noMatch
			}
			p++
		case item == '%' && next == 'b':
			s, p = m.balanced(s, p+2), p+4
		case item == '%' && next == 'f':
			s, p = m.frontier(s, p+2)
		case item == '%' && next >= '0' && next <= '9':
			s, p = m.backReference(s, int(next)-'1'), p+2
		default:
			end := m.classEnd(p)
			switch quantifier := byteAt(m.pattern, end); {
			case quantifier == '*':
				return m.longest(s, 0, p, end)
			case quantifier == '+':
				return m.longest(s, 1, p, end)
			case quantifier == '-':
				return m.shortest(s, p, end)
			case quantifier == '?':
				if m.matchesOne(s, p, end) {
					if result := m.match(s+1, end+1); result != noMatch {
						return result
					}
				}
				p = end + 1
			case m.matchesOne(s, p, end):
				s, p = s+1, end
			default:
				return noMatch
			}
		}
	}
	return s
}

func (m *matcher) longest(s, least, p, end int) int {
	count := 0
	for m.matchesOne(s+count, p, end) {
		count++
	}
	m.countSteps(count)
	for ; count >= least; count-- {
		if result := m.match(s+count, end+1); result != noMatch {
			return result
		}
	}
	return noMatch
}

func (m *matcher) shortest(s, p, end int) int {
	for ; ; s++ {
		if result := m.match(s, end+1); result != noMatch || !m.matchesOne(s, p, end) {
			return result
		}
	}
}

func (m *matcher) openCapture(capture span, p int) int {
	if len(m.captures) == maxCaptures {
		Errorf(m.L, "too many captures")
	}
	m.captures = append(m.captures, capture)
	end := m.match(capture.start, p)
	if end == noMatch {
		m.captures = m.captures[:len(m.captures)-1]
	}
	return end
}

func (m *matcher) closeCapture(s, p int) int {
	for i := len(m.captures) - 1; i >= 0; i-- {
		if m.captures[i].end == openCapture {
			m.captures[i].end = s
			end := m.match(s, p)
			if end == noMatch {
				m.captures[i].end = openCapture
			}
			return end
		}
	}
	Errorf(m.L, "invalid pattern capture")
	return noMatch
}

func (m *matcher) balanced(s, p int) int {
	if p+1 >= len(m.pattern) {
		Errorf(m.L, "unbalanced pattern")
	}
	if s >= len(m.text) || m.text[s] != m.pattern[p] {
		return noMatch
	}
	for i, open := s+1, 1; i < len(m.text); i++ {
		m.countSteps(1)
		switch m.text[i] {
		case m.pattern[p+1]:
			open--
			if open == 0 {
				return i + 1
			}
		case m.pattern[p]:
			open++
		}
	}
	return noMatch
}

func (m *matcher) frontier(s, p int) (int, int) {
	if byteAt(m.pattern, p) != '[' {
		Errorf(m.L, "missing '[' after '%%f' in pattern")
	}
	end := m.classEnd(p)
	if set := m.pattern[p+1 : end-1]; isInSet(byteAt(m.text, s-1), set) || !isInSet(byteAt(m.text, s), set) {
		return noMatch, end
	}
	return s, end
}

func (m *matcher) backReference(s, n int) int {
	if n < 0 || n >= len(m.captures) || m.captures[n].end == openCapture {
		Errorf(m.L, "invalid capture index")
	}
	if earlier := m.captures[n]; earlier.end != positionCapture && strings.HasPrefix(m.text[s:], m.text[earlier.start:earlier.end]) {
		return s + earlier.end - earlier.start
	}
	return noMatch
}

// classEnd returns the position after the single-byte class that begins at p.
func (m *matcher) classEnd(p int) int {
	switch m.pattern[p] {
	case '%':
		if p+1 == len(m.pattern) {
			Errorf(m.L, "malformed pattern (ends with '%%')")
		}
		return p + 2
	case '[':
		first := p + 1
		if byteAt(m.pattern, first) == '^' {
			first++
		}
		for i := first; i < len(m.pattern); i++ {
			if m.pattern[i] == '%' {
				i++
			} else if m.pattern[i] == ']' && i > first {
				return i + 1
			}
		}
		Errorf(m.L, "malformed pattern (missing ']')")
	}
	return p + 1
}

func (m *matcher) matchesOne(s, p, end int) bool {
	if s >= len(m.text) {
		return false
	}
	switch m.pattern[p] {
	case '.':
		return true
	case '%':
		return isInClass(m.text[s], m.pattern[p+1])
	case '[':
		return isInSet(m.text[s], m.pattern[p+1:end-1])
	}
	return m.text[s] == m.pattern[p]
}

// isInSet takes what stands between the brackets.
func isInSet(b byte, set string) bool {
	set, negated := strings.CutPrefix(set, "^")
	for i := 0; i < len(set); i++ {
		found := set[i] == b
		if set[i] == '%' {
			i++
			found = isInClass(b, byteAt(set, i))
		} else if i+2 < len(set) && set[i+1] == '-' {
			found = set[i] <= b && b <= set[i+2]
			i += 2
		}
		if found {
			return !negated
		}
	}
	return negated
}

func isInClass(b, class byte) bool {
	isLetter, isDigit := b|0x20 >= 'a' && b|0x20 <= 'z', b >= '0' && b <= '9'
	negated := class >= 'A' && class <= 'Z'
	lower := class
	if negated {
		lower |= 0x20
	}
	var in bool
	switch lower {
	case 'a':
		in = isLetter
	case 'd':
		in = isDigit
	case 'w':
		in = isLetter || isDigit
	case 'l':
		in = isLetter && b >= 'a'
	case 'u':
		in = isLetter && b < 'a'
	case 's':
		in = b == ' ' || (b >= '\t' && b <= '\r')
	case 'c':
		in = b < ' ' || b == 0x7f
	case 'p':
		in = b > ' ' && b < 0x7f && !isLetter && !isDigit
	case 'x':
		in = isDigit || (isLetter && b|0x20 <= 'f')
	case 'z':
		in = b == 0
	default:
		return b == class
	}
	return in != negated
}

// capture returns the nth capture, from 0; a pattern with none captures the whole match.
func (m *matcher) capture(n, start, end int) lua.LValue {
	switch {
	case n == 0 && len(m.captures) == 0:
		return Part(m.text, start, end)
	case n >= len(m.captures):
		Errorf(m.L, "invalid capture index")
	case m.captures[n].end == openCapture:
		Errorf(m.L, "unfinished capture")
	case m.captures[n].end == positionCapture:
		return lua.LNumber(m.captures[n].start + 1)
	}
	return Part(m.text, m.captures[n].start, m.captures[n].end)
}

func (m *matcher) pushCaptures(start, end int) int {
	count := max(1, len(m.captures))
	for n := range count {
		m.L.Push(m.capture(n, start, end))
	}
	return count
}
