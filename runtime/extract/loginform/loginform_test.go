package loginform

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"scrape/runtime/extract/extracttest"
	. "scrape/runtime/testenv"
	"scrape/runtime/web/dom"
)

type labelledForm struct {
	Index  int
	Type   string
	Fields map[string]string
}

// place finds a labelled form by its fields where another parser counts the page's forms differently.
func (l labelledForm) place(forms []dom.Form, countDiffers bool) int {
	if !countDiffers {
		return l.Index
	}
	return slices.IndexFunc(forms, func(form dom.Form) bool {
		shared := map[string]bool{}
		for control := range form.Controls() {
			if _, isLabelled := l.Fields[dom.Attr(control, "name")]; isLabelled {
				shared[dom.Attr(control, "name")] = true
			}
		}
		return len(shared) > 0 && len(shared) == len(l.Fields)
	})
}

func TestScore(t *testing.T) {
	var all, heldOut F1
	var fields Tally
	for _, c := range Cases[struct {
		File, URL, Group string
		CountDiffers     bool `json:"form_count_differs"`
		Expected         []*labelledForm
	}](t, "forms") {
		doc := extracttest.Page(t, "forms", c.File, c.URL).Document()
		logins := Timed(&fields, func() []Login { return All(doc) })
		for _, want := range slices.DeleteFunc(c.Expected, func(l *labelledForm) bool { return l == nil || l.Type == "" }) {
			place := want.place(doc.Forms(), c.CountDiffers)
			at := slices.IndexFunc(logins, func(l Login) bool { return l.Place == place })
			all.Add(at >= 0, want.Type == "login", true)
			if HeldOut(c.Group) {
				heldOut.Add(at >= 0, want.Type == "login", true)
			} else if (at >= 0) != (want.Type == "login") {
				Miss(t, c.File, place, *want)
			}
			if at < 0 || want.Type != "login" || !strings.Contains(strings.Join(slices.Collect(maps.Values(want.Fields)), " "), "password") {
				continue
			}
			user := want.Fields[logins[at].User]
			isRight := want.Fields[logins[at].Password] == "password" && (strings.Contains(user, "username") || user == "email")
			fields.Add(t, isRight)
			if !isRight && !HeldOut(c.Group) {
				Miss(t, c.File, logins[at].User, logins[at].Password, want.Fields)
			}
		}
	}
	all.Report(t, "login_form", 0.97, fields.Each())
	heldOut.Report(t, "login_form, held-out sites", 0.97, fields.Each())
	fields.Report(t, "login_form: both fields", 0.99)
}

func TestFind(t *testing.T) {
	const login, register = `<input name=u><input type=password name=p><button name=go>Anmelden</button>`,
		`<input name=mail><input type=password name=new><input type=submit value="Create account">`
	for page, want := range map[string]string{
		`<form>` + register + `</form><form>` + login:                                                         "u p go",
		`<form><input name=q><input type=submit name=find>` + login + register:                                "u p go",
		`<form><input name=u><input name=trap hidden><input type=password name=p>`:                            "u p ",
		`<form action=/login><input type=email name=e><button name=go>Sign in</button>`:                       "e  go",
		`<form action=/login/forgot><input type=email name=e><button>Send</button>`:                           "",
		`<form><input name=u><input type=password name=a><input type=password name=b>`:                        "",
		`<form><input name=e><input type=password name=p autocomplete=new-password><button>Continue</button>`: "",
		`<form><input name=e><input type=password name=p><button>Update email</button>`:                       "",
		`<form action=/identifier><input name=u autocomplete=username><button name=go>Continue</button>`:      "u  go",
		`<form>` + register: "",
		`<table><form><tr><td><input name=u><td><input type=password name=p></form></table>`: "u p ",
	} {
		got := ""
		if found, isFound := Find(extracttest.Parse(t, page, "http://a.test/")); isFound {
			got = found.User + " " + found.Password + " "
			if found.Button != nil {
				got += dom.Attr(found.Button, "name")
			}
		}
		Equal(t, page, got, want)
	}
}
