// Package loginform tells a login form from the others, above all those that register or reset a password, and finds
// its fields. It weighs what the form asks for, and what it and its button are called.
package loginform

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"scrape/runtime/extract/markup"
	"scrape/runtime/web/dom"
)

// Login is a form that logs in.
type Login struct {
	dom.Form
	// Place is its position among the document's forms.
	Place int
	// User and Password are names of fields, or "": some sites ask for them one after the other.
	User, Password string
	weight         int
}

// convincing is the weight of evidence that a form needs.
const convincing = 4

// Find returns the likeliest login form at, in or around a node.
func Find(root dom.Node) (best Login, found bool) {
	inScope := map[*html.Node]bool{}
	for n := range dom.Elements(root.Raw()) {
		inScope[n] = n.DataAtom == atom.Form || n.DataAtom == atom.Input
	}
	for _, login := range All(root.Document()) {
		isMeant := inScope[login.Raw()]
		for control := range login.Controls() {
			isMeant = isMeant || inScope[control]
		}
		if isMeant && (!found || login.rank() > best.rank()) {
			best, found = login, true
		}
	}
	return best, found
}

// rank puts the forms that can be filled in first.
func (l Login) rank() int {
	return l.weight + 100*(min(len(l.Password), 1)*2+min(len(l.User), 1))
}

// All returns a document's login forms.
func All(doc *dom.Document) (logins []Login) {
	for place, form := range doc.Forms() {
		if login := judge(form); login.weight >= convincing {
			login.Place = place
			logins = append(logins, login)
		}
	}
	return logins
}

type control struct {
	*html.Node
	kind string
	// names is all that it is called, squeezed.
	names string
}

func squeeze(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsMark(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

func (c control) says(words string) bool { return markup.ContainsAny(c.names, words) }

// visibleControls sorts them into the kinds password, text, checkbox, submit, button and other.
func visibleControls(form dom.Form) (controls []control) {
	for n, kind := range form.Controls() {
		c := control{n, kind, squeeze(markup.Attrs(n, "name", "id", "placeholder", "autocomplete"))}
		switch kind {
		case "hidden", "reset":
			continue
		case "submit", "image", "button":
			label, _ := markup.Glimpse(n, 10)
			source := markup.Attrs(n, "src")
			c.names = squeeze(label+markup.Attrs(n, "value", "alt", "title")) + "|" + c.names + squeeze(source[strings.LastIndexByte(source, '/')+1:])
			c.kind = strings.Replace(kind, "image", "submit", 1)
		case "password", "checkbox":
		case "select", "textarea", "radio", "file", "date", "url", "search":
			c.kind = "other"
		default:
			c.kind = "text"
			if dom.IsInvisible(n) || (c.says(asideWords) && !c.says("user|mail|login")) {
				continue
			} else if c.says(passwordWords) && !c.says("mail|name|passport") {
				c.kind = "text password" // a stand-in that a script swaps for the real one
			}
		}
		controls = append(controls, c)
	}
	return controls
}

func indexes(controls []control, kind string) (found []int) {
	for i, c := range controls {
		if c.kind == kind {
			found = append(found, i)
		}
	}
	return found
}

// judge weighs each run of fields that ends in a button, since one form may hold a search, a login and a registration.
func judge(form dom.Form) (best Login) {
	controls := visibleControls(form)
	action, _, _ := strings.Cut(markup.Attrs(form.Raw(), "action"), "?")
	if _, path, isAbsolute := strings.Cut(action, "//"); isAbsolute {
		_, action, _ = strings.Cut(path, "/")
	}
	purpose := purposeOf(squeeze(markup.Attrs(form.Raw(), "id", "name", "class") + action))
	for start := 0; start < len(controls); {
		end := len(controls)
		if at := slices.IndexFunc(controls[start:], func(c control) bool { return c.kind == "submit" }); at >= 0 {
			end = start + at + 1
		}
		for end < len(controls) && controls[end].kind == "checkbox" {
			end++
		}
		if login := judgeRun(form, controls[start:end], purpose); login.weight > best.weight {
			best = login
		}
		start = end
	}
	return best
}

// purposeOf is 1 for words of logging in, -1 for those of another purpose, and 0 for both or neither.
func purposeOf(text string) (purpose int) {
	if markup.ContainsAny(text, loginWords) {
		purpose++
	}
	if markup.ContainsAny(text, registerWords) {
		purpose--
	}
	if markup.ContainsAny(text, recoveryWords) {
		return -1
	}
	return purpose
}

func judgeRun(form dom.Form, controls []control, purpose int) Login {
	login := Login{Form: form, weight: 2 * purpose}
	passwords, texts := indexes(controls, "password"), indexes(controls, "text")
	if len(passwords) == 0 {
		passwords = indexes(controls, "text password")
	}
	passwords = withoutStandIns(controls, passwords)
	login.weight += []int{-2, 3, -5}[min(len(passwords), 2)] + []int{-1, 2, -1, -4}[min(len(texts), 3)] - min(len(indexes(controls, "other")), 2)
	for _, i := range indexes(controls, "checkbox") {
		if controls[i].says(rememberWords) {
			login.weight += 2
		} else if controls[i].says(consentWords) {
			login.weight -= 2
		}
	}
	if buttons := slices.Concat(indexes(controls, "submit"), indexes(controls, "button")); len(buttons) > 0 {
		button := controls[buttons[0]]
		label, names, _ := strings.Cut(button.names, "|")
		if said := purposeOf(label); said != 0 {
			login.weight += 4*said - 1
		} else {
			login.weight += 2 * purposeOf(names)
		}
		if button.kind == "submit" {
			login.Button = button.Node
		}
	}
	before := len(controls)
	if len(passwords) > 0 {
		before = passwords[0]
		login.Password = dom.Attr(controls[before].Node, "name")
		login.weight += purposeOf(controls[before].names)
	}
	for _, c := range controls {
		if dom.Attr(c.Node, "autocomplete") == "new-password" && login.weight < 7 { // sure ones use it only to stop autofill
			login.weight -= 3
		} else if c.kind == "text" && strings.HasPrefix(dom.Attr(c.Node, "autocomplete"), "username") && len(passwords) == 0 {
			login.weight += 2
		}
	}
	login.User = userField(controls, texts, before)
	return login
}

// withoutStandIns drops the password fields that are hidden or nameless, if that leaves any.
func withoutStandIns(controls []control, passwords []int) []int {
	kept := slices.DeleteFunc(slices.Clone(passwords), func(i int) bool {
		return dom.IsInvisible(controls[i].Node) || dom.Attr(controls[i].Node, "name") == ""
	})
	if len(kept) == 0 {
		return passwords
	}
	return kept
}

// userField prefers one that is named like it, and then the last before the password.
func userField(controls []control, texts []int, password int) (name string) {
	most := -1
	for _, i := range texts {
		c, weight := controls[i], 0
		if c.says(userWords) || dom.Attr(c.Node, "type") == "email" {
			weight += 2
		}
		if i < password {
			weight++
		}
		if own := dom.Attr(c.Node, "name"); own != "" && weight >= most {
			name, most = own, weight
		}
	}
	return name
}
