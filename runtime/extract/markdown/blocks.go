package markdown

import (
	"strconv"
	"strings"
)

// container is a quotation or a list's item: what goes before its first line, and before the others.
type container struct {
	marker, indent string
	// list is nil for a quotation.
	list *list
	// isOpen says that its first line is written.
	isOpen bool
}

// list is the state of one between its items.
type list struct {
	// depth counts the containers around it.
	depth int
	// delimiter follows an item's number. It is "" for bullets.
	delimiter string
	next      int
	hasItems  bool
}

// deepest bounds the nesting that is indented, since each level lengthens every line.
const deepest = 16

// blockWriter puts blocks one after another, within their containers.
type blockWriter struct {
	strings.Builder
	containers []container
	// lastLists has the lists around the latest block, and nil for each quotation.
	lastLists []*list
}

func (w *blockWriter) depth() int { return len(w.containers) }

func (w *blockWriter) push(c container) {
	if w.depth() < deepest {
		w.containers = append(w.containers, c)
	}
}

func (w *blockWriter) popTo(depth int) { w.containers = w.containers[:depth] }

// newList gives a numbered list another delimiter than one just before it, which it would otherwise continue.
func (w *blockWriter) newList(isNumbered bool, start int) *list {
	l := &list{depth: w.depth(), next: start}
	if isNumbered {
		l.delimiter = "."
		if l.depth < len(w.lastLists) && w.lastLists[l.depth] != nil && w.lastLists[l.depth].delimiter == "." &&
			(l.depth == 0 || w.containers[l.depth-1].isOpen) {
			l.delimiter = ")"
		}
	}
	return l
}

// openItem ends the list's previous item.
func (w *blockWriter) openItem(l *list) {
	marker := "- "
	if l.delimiter != "" {
		marker = strconv.Itoa(l.next) + l.delimiter + " "
		l.next++
	}
	w.popTo(l.depth)
	w.push(container{marker: marker, indent: strings.Repeat(" ", len(marker)), list: l})
}

// rule is left out where it would share a line with a bullet, and be read as one rule with it.
func (w *blockWriter) rule() {
	if w.depth() == 0 || w.containers[w.depth()-1].isOpen {
		w.write("---")
	}
}

func (w *blockWriter) write(block string) {
	first, rest, open := "", "", ""
	w.lastLists = w.lastLists[:0]
	needsEmptyLine := !w.continuesList()
	for i := range w.containers {
		c := &w.containers[i]
		if c.isOpen {
			first, open = first+c.indent, open+c.indent
		} else {
			first += c.marker
		}
		rest, c.isOpen = rest+c.indent, true
		w.lastLists = append(w.lastLists, c.list)
		if c.list != nil {
			c.list.hasItems = true
		}
	}
	if w.Len() > 0 {
		if needsEmptyLine {
			w.WriteString("\n" + strings.TrimRight(open, " "))
		}
		w.WriteByte('\n')
	}
	for i, line := range strings.Split(block, "\n") {
		switch {
		case i == 0:
			w.WriteString(first)
		case line == "":
			w.WriteString("\n" + strings.TrimRight(rest, " "))
		default:
			w.WriteString("\n" + rest)
		}
		w.WriteString(line)
	}
}

// continuesList reports whether the next block begins an item that may follow on the very next line: a list's later item, or the
// first of a nested list. CommonMark lets only a bullet or the number 1 interrupt a paragraph.
func (w *blockWriter) continuesList() bool {
	for i, c := range w.containers {
		if !c.isOpen {
			isNested := i > 0 && w.containers[i-1].list != nil
			return c.list != nil && (c.list.hasItems || (isNested && (c.marker == "- " || c.marker == "1. ")))
		}
	}
	return false
}
