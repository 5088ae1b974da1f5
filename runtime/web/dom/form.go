package dom

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Form is an HTML form with its controls, in document order.
type Form struct {
	Node
	controls []*html.Node
	// Button is clicked by default in place of the first, where one form holds a whole page.
	Button *html.Node
}

// Controls yields each control with its type, which is "select" or "textarea" for those.
func (f Form) Controls() iter.Seq2[*html.Node, string] {
	return func(yield func(*html.Node, string) bool) {
		for _, control := range f.controls {
			if !yield(control, typeOf(control)) {
				return
			}
		}
	}
}

// Forms returns a document's forms. An empty one in a table is a form too: its controls follow it.
func (d *Document) Forms() (forms []Form) {
	places := map[*html.Node]int{}
	byID := map[string]*html.Node{}
	var controls []*html.Node
	for n := d.root; n != nil; {
		switch {
		case n.Namespace != "":
		case n.DataAtom == atom.Form:
			places[n], forms = len(forms), append(forms, Form{Node: Node{d, n}})
			if id, _ := attribute(n, "id"); byID[id] == nil {
				byID[id] = n
			}
		case n.DataAtom == atom.Input, n.DataAtom == atom.Select, n.DataAtom == atom.Textarea, n.DataAtom == atom.Button:
			controls = append(controls, n)
		}
		if n.DataAtom == atom.Template || n.DataAtom == atom.Datalist {
			n = afterSubtree(n, d.root)
		} else {
			n = following(n, d.root)
		}
	}
	for _, control := range controls {
		owner := cmp.Or(d.slabs.FormOwners[control], enclosing(control, atom.Form))
		if id, isNamed := attribute(control, "form"); isNamed && id != "" {
			owner = byID[id]
		}
		if place, isOwned := places[owner]; isOwned {
			forms[place].controls = append(forms[place].controls, control)
		}
	}
	return forms
}

func enclosing(n *html.Node, element atom.Atom) *html.Node {
	for n != nil && n.DataAtom != element {
		n = n.Parent
	}
	return n
}

// FormOf returns the position among forms of the one that a node is, belongs to or holds, or -1.
func FormOf(forms []Form, n Node) int {
	within := func(inner, outer *html.Node) bool {
		for inner != nil && inner != outer {
			inner = inner.Parent
		}
		return inner != nil
	}
	if i := slices.IndexFunc(forms, func(f Form) bool { return slices.Contains(f.controls, n.node) }); i >= 0 {
		return i
	}
	return slices.IndexFunc(forms, func(f Form) bool { return within(n.node, f.node) || within(f.node, n.node) })
}

func hasAttribute(n *html.Node, name string) bool {
	_, found := attribute(n, name)
	return found
}

func typeOf(control *html.Node) string {
	kind, _ := attribute(control, "type")
	kind = strings.ToLower(kind)
	switch {
	case control.DataAtom == atom.Button && kind != "button" && kind != "reset":
		return "submit"
	case control.DataAtom == atom.Select || control.DataAtom == atom.Textarea:
		return control.Data
	}
	return kind
}

func isSubmitButton(control *html.Node) bool {
	return typeOf(control) == "submit" || typeOf(control) == "image"
}

// isDisabled also looks at the enclosing fieldsets, whose first legend is exempt, and an option's group.
func isDisabled(control *html.Node) bool {
	for inner, outer := control, control.Parent; outer != nil; inner, outer = outer, outer.Parent {
		if (outer.DataAtom == atom.Fieldset && inner.DataAtom != atom.Legend || outer.DataAtom == atom.Optgroup) && hasAttribute(outer, "disabled") {
			return true
		}
	}
	return hasAttribute(control, "disabled")
}

// valueOf returns what a control or an option sends when it is chosen.
func valueOf(n *html.Node) string {
	value, isGiven := attribute(n, "value")
	switch kind := typeOf(n); {
	case kind == "textarea":
		return RawText(n)
	case isGiven && (kind == "" || kind == "text" || kind == "search" || kind == "password") && n.DataAtom == atom.Input:
		return strings.NewReplacer("\r", "", "\n", "").Replace(value)
	case isGiven:
		return value
	case n.DataAtom == atom.Option:
		return labelOf(n)
	case kind == "checkbox" || kind == "radio":
		return "on"
	case kind == "submit" && n.DataAtom == atom.Input:
		return "Submit"
	}
	return ""
}

func labelOf(n *html.Node) string {
	return strings.Join(strings.FieldsFunc(RawText(n), func(r rune) bool { return r <= ' ' }), " ")
}

func optionsOf(list *html.Node) (options []*html.Node) {
	for n := range list.Descendants() {
		if n.DataAtom == atom.Option {
			options = append(options, n)
		}
	}
	return options
}

// chosenOptions returns the options that a select shows as chosen when its page has loaded.
func chosenOptions(list *html.Node) []*html.Node {
	options := optionsOf(list)
	chosen := slices.DeleteFunc(slices.Clone(options), func(option *html.Node) bool { return !hasAttribute(option, "selected") })
	switch size, _ := attribute(list, "size"); {
	case hasAttribute(list, "multiple"):
		return chosen
	case len(chosen) > 0:
		return chosen[len(chosen)-1:]
	case size == "" || size == "0" || size == "1":
		options = slices.DeleteFunc(options, isDisabled)
		return options[:min(len(options), 1)]
	}
	return nil
}

// Field is one name and value that a form sends.
type Field struct {
	Name, Value string
	// File is set for an upload, whose contents are the Value.
	File *Upload
}

// Upload describes a file in a form.
type Upload struct{ Name, Type string }

// Fields returns what the form would send untouched, without any button.
func (f Form) Fields() []Field { return f.fields(nil) }

func (f Form) fields(clicked *html.Node) (fields []Field) {
	for _, control := range f.controls {
		name, _ := attribute(control, "name")
		kind := typeOf(control)
		switch {
		case control == clicked && kind == "image":
			prefix := strings.TrimPrefix(name+".", ".")
			fields = append(fields, Field{Name: prefix + "x", Value: "0"}, Field{Name: prefix + "y", Value: "0"})
		case name == "" || isDisabled(control) || kind == "button" || kind == "reset" || (isSubmitButton(control) && control != clicked):
		case kind == "select":
			for _, option := range slices.DeleteFunc(chosenOptions(control), isDisabled) {
				fields = append(fields, Field{Name: name, Value: valueOf(option)})
			}
		case kind == "file":
			fields = append(fields, Field{Name: name, File: &Upload{}})
		case kind == "hidden" && strings.EqualFold(name, "_charset_"):
			fields = append(fields, Field{Name: name, Value: strings.ToUpper(string(f.charset()))})
		case kind == "checkbox" && !hasAttribute(control, "checked"), kind == "radio" && f.checkedRadio(name) != control:
		default:
			fields = append(fields, Field{Name: name, Value: valueOf(control)})
		}
	}
	return fields
}

func (f Form) named(name string) []*html.Node {
	return slices.DeleteFunc(slices.Clone(f.controls), func(control *html.Node) bool {
		own, _ := attribute(control, "name")
		return own != name
	})
}

func (f Form) checkedRadio(name string) (checked *html.Node) {
	for _, control := range f.named(name) {
		if typeOf(control) == "radio" && hasAttribute(control, "checked") {
			checked = control
		}
	}
	return checked
}
