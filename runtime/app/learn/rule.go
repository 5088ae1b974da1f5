// Package learn finds selectors from examples of what they are to give. It proposes many rules for each place where
// an example's value stands, and keeps the one least likely to break among those that get the most examples right.
package learn

import (
	"fmt"
	"slices"
	"strings"

	"scrape/runtime/web/dom"
)

// Method is the node method by which a rule reads its match.
type Method string

// The methods, by their names in Lua.
const (
	Text      Method = "text"
	OwnText   Method = "own_text"
	TextAfter Method = "text_after"
	Attr      Method = "attr"
	Link      Method = "link"
)

// Rule gets a value from a page or from one of its records.
type Rule struct {
	// CSS is "" for the record itself.
	CSS       string
	Method    Method
	Attribute string
	// Pattern, if set, has one group, which is the value.
	Pattern string
	// IsPlural reads every match.
	IsPlural bool
	cost     int
}

func (r Rule) matches(scope dom.Node) []dom.Node {
	if r.CSS == "" {
		return []dom.Node{scope}
	}
	selector, err := dom.Compile(r.CSS)
	if err != nil { // a name that no selector can spell
		return nil
	}
	return slices.Collect(scope.Select(selector))
}

func (r Rule) read(n dom.Node) (text string, found bool) {
	switch r.Method {
	case OwnText:
		return n.OwnText(), true
	case TextAfter:
		return n.TextAfter()
	case Attr:
		return n.Attr(r.Attribute)
	case Link:
		if link, isLink := n.Link(); isLink {
			return link.String(), true
		}
		return "", false
	}
	return n.Text(), true
}

// apply returns what the rule's Lua would give, and whether the first match was only one of several that differ.
func (r Rule) apply(scope dom.Node) (values []string, isByOrder bool) {
	return newLesson(scope, nil).apply(r)
}

// arguments is what stands between the method's parentheses.
func (r Rule) arguments() string {
	var list []string
	if r.CSS != "" {
		list = append(list, quote(r.CSS))
	}
	if r.Method == Attr {
		list = append(list, quote(r.Attribute))
	}
	return strings.Join(list, ", ")
}

// lua returns the rule as an expression.
func (r Rule) lua(receiver string) string {
	method := string(r.Method)
	if r.IsPlural {
		method += "s"
	}
	call := fmt.Sprintf("%s:%s(%s)", receiver, method, r.arguments())
	if r.Pattern == "" {
		return call
	}
	return fmt.Sprintf(`re.match(%s or "", %s)`, call, quote(r.Pattern))
}

// quote writes a Lua string, in long brackets where that saves escapes.
func quote(text string) string {
	hasControl := strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r == 0x7f })
	if strings.ContainsAny(text, `\"`) && !hasControl && !strings.Contains(text+"]", "]]") && !strings.Contains(text, "[[") {
		return "[[" + text + "]]"
	}
	var out strings.Builder
	for _, b := range []byte(text) {
		switch {
		case b == '"' || b == '\\':
			out.WriteString(`\` + string(b))
		case b < ' ' || b == 0x7f:
			fmt.Fprintf(&out, `\%03d`, b)
		default:
			out.WriteByte(b)
		}
	}
	return `"` + out.String() + `"`
}
