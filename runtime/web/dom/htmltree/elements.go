package htmltree

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// traits are the HTML standard's categories of an element.
type traits uint32

const (
	special traits = 1 << iota
	// bounds ends every search for an element in scope, but one in table scope.
	bounds
	boundsTable
	boundsList
	// block elements close an open p, and their end tag closes whatever is open within them.
	block
	heading
	definition
	formats
	endsImplicitly
	// metadata is treated in the body as in the head.
	metadata
	// tableFrame elements hold only other parts of a table.
	tableFrame
	// tablePart elements mean nothing outside a table.
	tablePart
	rowGroup
	cell
	// control elements belong to a form.
	control
	// leavesSVG elements close an open svg.
	leavesSVG
	// ownRule elements have a rule of their own in the body.
	ownRule
	foreign
	// holdsHTML is set for the SVG elements whose contents are HTML.
	holdsHTML
	// withinParagraph is set for an open element if a p is in button scope at it.
	withinParagraph
)

var namesByTrait = map[traits]string{
	special: `address applet area article aside base basefont bgsound blockquote body br button caption center col
		colgroup dd details dir div dl dt embed fieldset figcaption figure footer form frame frameset h1 h2 h3 h4 h5 h6
		head header hgroup hr html iframe img input keygen li link listing main marquee menu meta nav noembed noframes
		noscript object ol p param plaintext pre script section select source style summary table tbody td template
		textarea tfoot th thead title tr track ul wbr xmp`,
	bounds:      `applet caption html marquee object select table td template th`,
	boundsTable: `html table template`,
	boundsList:  `ol ul`,
	block: `address article aside blockquote center details dialog dir div dl fieldset figcaption figure footer header
		hgroup listing main menu nav ol p pre search section summary ul`,
	heading:        `h1 h2 h3 h4 h5 h6`,
	definition:     `dd dt`,
	formats:        `a b big code em font i nobr s small strike strong tt u`,
	endsImplicitly: `dd dt li optgroup option p rb rp rt rtc`,
	metadata:       `base basefont bgsound link meta noframes script style template title`,
	tableFrame:     `table tbody tfoot thead tr`,
	tablePart:      `caption col colgroup tbody td tfoot th thead tr`,
	rowGroup:       `tbody tfoot thead`,
	control:        `button input select textarea`,
	cell:           `td th`,
	leavesSVG: `b big blockquote body br center code dd div dl dt em embed h1 h2 h3 h4 h5 h6 head hr i img li listing
		menu meta nobr ol p pre ruby s small span strike strong sub sup table tt u ul var`,
	ownRule: `applet area body br button dd dt embed form frame frameset head hr html iframe image img input keygen li
		marquee math noembed noscript object optgroup option param plaintext rb rp rt rtc select source svg table textarea
		track wbr xmp`,
}

// kind is an element's name, with what follows from it.
type kind struct {
	name   string
	atom   atom.Atom
	traits traits
}

// tag is a start or end tag.
type tag struct {
	kind
	attributes  []html.Attribute
	selfClosing bool
}

// kinds is an open hash table of the elements that have traits.
var kinds = func() (table [1024]kind) {
	for trait, names := range namesByTrait {
		for name := range strings.FieldsSeq(names) {
			slot := slotOf(name)
			for table[slot].name != "" && table[slot].name != name {
				slot = (slot + 1) % len(table)
			}
			table[slot] = kind{name, atom.Lookup([]byte(name)), table[slot].traits | trait}
		}
	}
	return table
}()

func slotOf(name string) int {
	return (int(name[0])*211 + int(name[len(name)-1])*29 + int(name[len(name)/2])*5 + len(name)) & 1023
}

// kindOf looks up a name in lower case.
func kindOf(name string) kind {
	for slot := slotOf(name); kinds[slot].name != ""; slot = (slot + 1) % len(kinds) {
		if kinds[slot].name == name {
			return kinds[slot]
		}
	}
	return kind{name: name, atom: atom.Lookup([]byte(name))}
}

// implied returns the start tag that the source leaves out.
func implied(element atom.Atom) *tag { return &tag{kind: kindOf(element.String())} }
