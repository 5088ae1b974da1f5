package luabind

import (
	"errors"
	"maps"
	"mime"
	"os"
	"path/filepath"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"scrape/luabind/lua51"
	"scrape/runtime/engine/settings/option"
	"scrape/runtime/engine/task"
	"scrape/runtime/extract/loginform"
	"scrape/runtime/fetch"
	"scrape/runtime/web/dom"
)

// form is a form as a script holds it.
type form struct {
	dom.Form
	// page is nil for text that the script has parsed.
	page *task.Page
	// place is its position among the document's forms, by which it is found again.
	place int
	// fields is made on first use; what the script changes in it is sent.
	fields *lua.LTable
	// user and password name the fields of a login form.
	user, password string
}

var formFields = map[string]func(*instance, *form) lua.LValue{
	"method":         func(_ *instance, f *form) lua.LValue { return lua.LString(f.Method()) },
	"user_field":     func(_ *instance, f *form) lua.LValue { return textOrNil(f.user) },
	"password_field": func(_ *instance, f *form) lua.LValue { return textOrNil(f.password) },
	"action": func(_ *instance, f *form) lua.LValue {
		if action, err := f.Action(); err == nil {
			return lua.LString(action.String())
		}
		return lua.LNil
	},
	"fields": func(in *instance, f *form) lua.LValue {
		if f.fields == nil {
			f.fields = in.fieldTable(f.Fields())
		}
		return f.fields
	},
}

func (in *instance) openForms() {
	methods := map[string]lua.LValue{"submit": in.bind("form:submit", 1, submit)}
	in.metatables.form = in.objectMetatable("form", methods, slices.Collect(maps.Keys(formFields)), func(c *call, name string) lua.LValue {
		if read := formFields[name]; read != nil {
			return read(in, receiver[*form](c))
		}
		return nil
	})
}

// readForm returns the form that a node is, belongs to or holds.
func readForm(c *call, n node) lua.LValue {
	forms := n.Document().Forms()
	place := dom.FormOf(forms, n.Node)
	if c.count() == 0 {
		c.noteUse("form", "form", place >= 0)
	}
	if place < 0 {
		return lua.LNil
	}
	return &lua.LUserData{Value: &form{Form: forms[place], page: n.page, place: place}, Metatable: c.in.metatables.form}
}

// fieldTable has a string for each name, or a list where it repeats.
func (in *instance) fieldTable(fields []dom.Field) *lua.LTable {
	table := in.L.CreateTable(0, len(fields))
	for _, field := range fields {
		switch earlier := table.RawGetString(field.Name).(type) {
		case lua.LString:
			table.RawSetString(field.Name, in.textList([]string{string(earlier), field.Value}))
		case *lua.LTable:
			earlier.Append(detach(field.Value))
		default:
			table.RawSetString(field.Name, detach(field.Value))
		}
	}
	return table
}

// editedInputs returns what the script has changed in the form's fields.
func (c *call) editedInputs(f *form) (inputs []dom.Input) {
	if f.fields == nil {
		return nil
	}
	original := c.in.fieldTable(f.Fields())
	before, after := c.readInputs(original), c.readInputs(f.fields)
	for _, input := range before {
		if f.fields.RawGetString(input.Name) == lua.LNil {
			inputs = append(inputs, dom.Input{Name: input.Name})
		}
	}
	return append(inputs, slices.DeleteFunc(after, func(input dom.Input) bool {
		return slices.ContainsFunc(before, func(was dom.Input) bool {
			return was.Name == input.Name && !input.Tick && slices.Equal(was.Values, input.Values)
		})
	})...)
}

func (c *call) readInputs(values *lua.LTable) (inputs []dom.Input) {
	// A secret that is missing from the environment must not be sent as the page's empty default.
	for _, name := range fieldsOfLiteral(values) {
		if values.RawGetString(name) == lua.LNil && c.in.task.InLogin() {
			c.fail("the value of %s is nil; is its variable set in the environment?", name)
		}
	}
	for key, value := values.Next(lua.LNil); key != lua.LNil; key, value = values.Next(key) {
		input := dom.Input{Name: key.String(), Tick: value == lua.LTrue}
		if key.Type() != lua.LTString {
			c.fail(`values: want a table by name, such as { user = "me" }`)
		} else if value.Type() != lua.LTBool {
			var err error
			input.Values, err = option.ListOf(c.readField)(c.in.settingValue(value, settingDepth))
			c.valid(input.Name, err)
		}
		inputs = append(inputs, input)
	}
	return inputs
}

// readField takes text, or a table that describes a file.
func (c *call) readField(v option.Value) (field dom.Field, err error) {
	if _, isUpload := v.(option.Table); !isUpload {
		field.Value, err = option.Scalar(v)
		return field, err
	}
	var path string
	field.File = &dom.Upload{}
	err = option.Fields{
		"file": option.To(&path, option.String), "content": option.To(&field.Value, option.String),
		"filename": option.To(&field.File.Name, option.String), "type": option.To(&field.File.Type, option.String),
	}.Apply(v)
	if err == nil && path != "" {
		var content []byte
		c.in.readsFile(path)
		content, err = os.ReadFile(path)
		field.Value = string(content)
		if field.File.Name == "" {
			field.File.Name = filepath.Base(path)
		}
	}
	if field.File.Type == "" {
		field.File.Type = mime.TypeByExtension(filepath.Ext(field.File.Name))
	}
	if err == nil && field.File.Name == "" {
		err = errors.New(`a file is { file = "path" }, or { content = "text", filename = "name" }`)
	}
	return field, err
}

// submit sends the form. If that needs the network and the form came from the cache, its token may have expired, so
// its page is fetched again first.
func submit(c *call) int {
	f, task := receiver[*form](c), c.task()
	if f.Document().Recycled() {
		c.mistake("%s: this form is from an earlier page", c.name)
	}
	inputs := c.editedInputs(f)
	if c.arg(1) != lua.LNil {
		inputs = append(inputs, c.readInputs(c.table(1, "values"))...)
	}
	for _, input := range inputs {
		if doubt := f.Doubt(input); doubt != "" {
			place := lua51.Where(c.L, 1).Prefix()
			c.in.script.warnOnce(place+input.Name, place+"form:submit sends it as given, but "+doubt)
		}
	}
	var click dom.Click
	options := c.readOptions(c.arg(2), option.Fields{"click": func(v option.Value) (err error) {
		click.None = v == false
		if !click.None {
			click.Button, err = option.String(v)
		}
		return err
	}}, map[string]*lua.LValue{})
	request := c.submission(f, inputs, click, options)
	if f.page != nil {
		page := f.page
		var err error
		c.in.waiting(func() { page, err = task.Refetch(f.page, request) })
		c.check(err)
		if page != f.page {
			request = c.submission(c.foundAgain(f, page), inputs, click, options)
		}
	}
	pages, errs := c.fetchEach(request)
	c.check(errs[0])
	return c.give(c.in.newPage(pages[0]))
}

// foundAgain returns the form of a page that has been fetched anew: the one at the same place if it has the same
// action, or else the first that has.
func (c *call) foundAgain(f *form, page *task.Page) *form {
	page.Read()
	document, err := page.Document()
	if err != nil {
		c.fail("%v", err)
	}
	target := func(form dom.Form) string {
		action, err := form.Action()
		if err != nil {
			return ""
		}
		path, _, _ := strings.Cut(action.Path, ";")
		return form.Method() + " " + action.Host + path
	}
	forms, place := document.Forms(), f.place
	if place >= len(forms) || target(forms[place]) != target(f.Form) {
		if same := slices.IndexFunc(forms, func(form dom.Form) bool { return target(form) == target(f.Form) }); same >= 0 {
			place = same
		} else if len(forms) != len(f.Document().Forms()) {
			c.fail("the form came from the cache, and its page no longer has it")
		}
	}
	if f.Button != nil {
		for _, login := range loginform.All(document) {
			forms[login.Place] = login.Form
		}
	}
	return &form{Form: forms[place], page: page, place: place}
}

func (c *call) submission(f *form, inputs []dom.Input, click dom.Click, options *requestOptions) *fetch.Request {
	sent, err := f.Submit(inputs, click)
	if err != nil {
		c.fail("%v", err)
	}
	request := c.request(options, sent.URL)
	maps.Copy(sent.Header, request.Header)
	request.Method, request.Header, request.Body = sent.Method, sent.Header, sent.Body
	return request
}
