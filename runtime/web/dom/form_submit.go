package dom

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"scrape/runtime/suggest"
	"scrape/runtime/web/charset"
	"scrape/runtime/web/weburl"
)

// Input is what a user enters under one name: any number of values, or a tick.
type Input struct {
	Name   string
	Values []Field
	Tick   bool
}

// Click chooses the button. Its zero value is the one that the inputs name, or else the first, as Enter does.
type Click struct {
	// Button is a button's name, value or text, or a selector.
	Button string
	None   bool
}

// Submission is the request that a browser would make.
type Submission struct {
	Method string
	URL    *weburl.URL
	Header http.Header
	Body   []byte
}

// setting returns an attribute of the form, unless the clicked button overrides it.
func (f Form) setting(name string, clicked *html.Node) string {
	value, _ := attribute(f.node, name)
	if clicked != nil {
		if own, overrides := attribute(clicked, "form"+name); overrides {
			value = own
		}
	}
	return strings.TrimSpace(value)
}

// Method returns GET or POST.
func (f Form) Method() string { return f.method(nil) }

func (f Form) method(clicked *html.Node) string {
	if strings.EqualFold(f.setting("method", clicked), http.MethodPost) {
		return http.MethodPost
	}
	return http.MethodGet
}

// Action returns where the form is sent.
func (f Form) Action() (*weburl.URL, error) { return f.action(nil) }

func (f Form) action(clicked *html.Node) (*weburl.URL, error) {
	if action := f.setting("action", clicked); action != "" || f.doc.url == nil {
		return f.doc.Resolve(action)
	}
	return f.doc.url, nil
}

func (f Form) charset() charset.Charset {
	chosen := f.doc.charset
	for label := range strings.FieldsSeq(strings.ReplaceAll(f.setting("accept-charset", nil), ",", " ")) {
		if accepted, err := charset.Lookup(label); err == nil {
			chosen = accepted
			break
		}
	}
	if chosen.QueryEncoding() == nil {
		return charset.UTF8
	}
	return chosen
}

// button returns the button to click, or nil, and the inputs that are not about it.
func (f Form) button(click Click, inputs []Input) (*html.Node, []Input, error) {
	buttons := slices.DeleteFunc(slices.Clone(f.controls), func(control *html.Node) bool { return !isSubmitButton(control) })
	nameOf := func(button *html.Node) string {
		name, _ := attribute(button, "name")
		return name
	}
	for i, input := range inputs {
		for _, button := range buttons {
			isMeant := input.Tick || (len(input.Values) == 1 && input.Values[0].Value == valueOf(button))
			if nameOf(button) == input.Name && isMeant && click == (Click{}) {
				return button, slices.Delete(slices.Clone(inputs), i, i+1), nil
			}
		}
	}
	if click.None || (click.Button == "" && len(buttons) == 0) {
		return nil, inputs, nil
	} else if click.Button == "" && f.Button != nil {
		return f.Button, inputs, nil
	}
	selector, err := Compile(click.Button)
	for _, button := range buttons {
		if click.Button == "" || slices.Contains([]string{nameOf(button), valueOf(button), labelOf(button)}, click.Button) ||
			(err == nil && (&query{doc: f.doc, scope: f.node}).matchesAny(selector.list, button)) {
			return button, inputs, nil
		}
	}
	return nil, nil, fmt.Errorf("the form has no submit button %q, by name, value, text or selector", click.Button)
}

// fill puts an input in the place of the fields of its name. An option may be given by its text.
func (f Form) fill(fields []Field, input Input) ([]Field, error) {
	values, controls := slices.Clone(input.Values), f.named(input.Name)
	if input.Tick {
		box := slices.IndexFunc(controls, func(c *html.Node) bool { return typeOf(c) == "checkbox" || typeOf(c) == "radio" })
		if box < 0 {
			return nil, fmt.Errorf("%s is true, and the form has no checkbox of that name; give a string", input.Name)
		}
		values = []Field{{Value: valueOf(controls[box])}}
	}
	var options []*html.Node
	for _, control := range controls {
		options = append(options, optionsOf(control)...)
	}
	for i := range values {
		values[i].Name = input.Name
		if !slices.ContainsFunc(options, func(option *html.Node) bool { return valueOf(option) == values[i].Value }) {
			if at := slices.IndexFunc(options, func(option *html.Node) bool { return labelOf(option) == values[i].Value }); at >= 0 {
				values[i].Value = valueOf(options[at])
			}
		}
	}
	isReplaced := func(field Field) bool { return field.Name == input.Name }
	// A hidden field beside a checkbox says what an unticked one means, and is sent either way.
	if hidden := slices.IndexFunc(controls, func(c *html.Node) bool { return typeOf(c) == "hidden" }); hidden >= 0 && len(controls) > 1 && len(input.Values) == 0 {
		values = slices.Insert(values, min(hidden, len(values)), Field{Name: input.Name, Value: valueOf(controls[hidden])})
	}
	at := slices.IndexFunc(fields, isReplaced)
	if at < 0 {
		at = f.placeFor(fields, controls)
	}
	return slices.Insert(slices.DeleteFunc(fields, isReplaced), at, values...), nil
}

// Doubt says why a browser's user could not have entered an input, or returns "".
func (f Form) Doubt(input Input) string {
	controls := f.named(input.Name)
	if len(controls) == 0 && len(input.Values) > 0 {
		var names []string
		for _, control := range f.controls {
			if name, _ := attribute(control, "name"); name != "" {
				names = append(names, name)
			}
		}
		return "the form has no field " + input.Name + suggest.Choice(input.Name, names)
	}
	var offered []string
	for _, control := range controls {
		switch typeOf(control) {
		case "select":
			for _, option := range optionsOf(control) {
				offered = append(offered, valueOf(option), labelOf(option))
			}
		case "radio", "checkbox":
			offered = append(offered, valueOf(control))
		default:
			return ""
		}
	}
	for _, given := range input.Values {
		if !slices.Contains(offered, given.Value) {
			return fmt.Sprintf("%s has no choice %q%s", input.Name, given.Value, suggest.Hint(given.Value, offered))
		}
	}
	return ""
}

// placeFor returns where the field of controls that sent nothing belongs: before those of the later controls.
func (f Form) placeFor(fields []Field, controls []*html.Node) int {
	if len(controls) > 0 {
		for _, later := range f.controls[slices.Index(f.controls, controls[0]):] {
			name, _ := attribute(later, "name")
			if at := slices.IndexFunc(fields, func(field Field) bool { return field.Name == name }); at >= 0 {
				return at
			}
		}
	}
	return len(fields)
}

// Submit returns the request for the form, once it is filled in.
func (f Form) Submit(inputs []Input, click Click) (*Submission, error) {
	clicked, inputs, err := f.button(click, inputs)
	if err != nil {
		return nil, err
	}
	fields := f.fields(clicked)
	for _, input := range inputs {
		if fields, err = f.fill(fields, input); err != nil {
			return nil, err
		}
	}
	s := &Submission{Method: f.method(clicked), Header: http.Header{}}
	if s.URL, err = f.action(clicked); err != nil || !s.URL.IsHTTP() {
		return nil, errors.New("the form's action is not an http or https URL; a script may send it, so use render, or fetch what it sends")
	}
	f.addOrigin(s)
	switch kind := strings.ToLower(f.setting("enctype", clicked)); {
	case s.Method == http.MethodPost && kind == "multipart/form-data":
		s.Body = f.multipart(fields, s.Header)
	case slices.ContainsFunc(fields, func(field Field) bool { return field.File != nil && field.Value != "" }):
		return nil, errors.New("the form is not multipart, and so cannot send a file")
	case s.Method == http.MethodGet:
		s.URL, err = weburl.Resolve(s.URL, "?"+strings.Join(f.pairs(fields, weburl.EscapeForm), "&"), nil)
	case kind == "text/plain":
		s.Header.Set("Content-Type", kind)
		s.Body = []byte(strings.Join(f.pairs(fields, func(text string) string { return text }), "\r\n") + "\r\n")
	default:
		s.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		s.Body = []byte(strings.Join(f.pairs(fields, weburl.EscapeForm), "&"))
	}
	return s, err
}

// addOrigin sets the headers by which sites check where a form came from.
func (f Form) addOrigin(s *Submission) {
	page := f.doc.url
	if page == nil || !page.IsHTTP() {
		return
	}
	if page.Origin() == s.URL.Origin() {
		s.Header.Set("Referer", page.Origin()+page.Target())
	} else if page.Scheme == "http" || s.URL.Scheme == "https" {
		s.Header.Set("Referer", page.Origin()+"/")
	}
	if s.Method == http.MethodPost {
		s.Header.Set("Origin", page.Origin())
	}
}

// encode gives text CRLF line ends, and the form's charset.
func (f Form) encode(text string) string {
	return f.charset().Encode(strings.NewReplacer("\r\n", "\r\n", "\r", "\r\n", "\n", "\r\n").Replace(text))
}

func (f Form) pairs(fields []Field, escape func(string) string) (pairs []string) {
	for _, field := range fields {
		pairs = append(pairs, escape(f.encode(field.Name))+"="+escape(f.encode(field.Value)))
	}
	return pairs
}

// multipart takes its boundary from the contents, so that the same form has the same key in the cache.
func (f Form) multipart(fields []Field, header http.Header) []byte {
	quote := strings.NewReplacer("\r", "%0D", "\n", "%0A", `"`, "%22").Replace
	var parts []string
	for _, field := range fields {
		head := `Content-Disposition: form-data; name="` + quote(f.encode(field.Name)) + `"`
		if upload := field.File; upload != nil {
			head += `; filename="` + quote(f.encode(upload.Name)) + "\"\r\nContent-Type: " + quote(cmp.Or(upload.Type, "application/octet-stream"))
		} else {
			field.Value = f.encode(field.Value)
		}
		parts = append(parts, head+"\r\n\r\n"+field.Value)
	}
	sum := sha256.Sum256([]byte(strings.Join(parts, "")))
	boundary := fmt.Sprintf("----form%x", sum[:16])
	header.Set("Content-Type", "multipart/form-data; boundary="+boundary)
	var body bytes.Buffer
	for _, part := range parts {
		body.WriteString("--" + boundary + "\r\n" + part + "\r\n")
	}
	body.WriteString("--" + boundary + "--\r\n")
	return body.Bytes()
}
