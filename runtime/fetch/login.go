package fetch

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"

	"scrape/runtime/web/secret"
)

// loginRecord is what the latest login has left.
type loginRecord struct {
	// IsWhole is false until a login has ended, so that its cookies are known.
	IsWhole bool     `json:"whole"`
	Cookies []string `json:"cookies"`
	// Header is stored only where other processes need it.
	Header http.Header `json:"header,omitempty"`
}

func (c Cookie) place() string { return c.Domain + " " + c.Path + " " + c.Name }

func (f *Fetcher) lastLogin() (record loginRecord, err error) {
	saved, err := f.Meta.Meta(loginMeta, f.jarName)
	if saved != nil && err == nil {
		err = json.Unmarshal(saved, &record)
	}
	return record, err
}

func (f *Fetcher) saveLogin(record loginRecord) error {
	saved, _ := json.Marshal(record) // strings cannot fail
	return f.Meta.PutMeta(loginMeta, f.jarName, saved)
}

// BeginLogin ends the last login's session, since sites send a member away from their login page. The function that
// it returns is for a login that has worked, and takes the headers that the site's own hosts are to get from then on.
func (f *Fetcher) BeginLogin() (end func(http.Header) error, err error) {
	last, err := f.lastLogin()
	if err != nil {
		return nil, err
	}
	f.setHeaders(nil)
	if last.IsWhole {
		err = f.dropCookies(func(c Cookie) bool { return slices.Contains(last.Cookies, c.place()) })
	} else {
		err = f.dropCookies(func(c Cookie) bool { return !f.isImported(c) })
	}
	if err := cmp.Or(err, f.forgetStorage(func(string) bool { return true }, nil)); err != nil {
		return nil, err
	}
	before := f.jar.all()
	return func(header http.Header) error {
		record := loginRecord{IsWhole: true}
		for _, c := range f.jar.all() {
			if !slices.ContainsFunc(before, func(b Cookie) bool { return b.place() == c.place() && b.Value == c.Value }) {
				record.Cookies = append(record.Cookies, c.place())
			}
		}
		if f.jar.load != nil {
			record.Header = header
		}
		f.useLoginHeader(header)
		return f.saveLogin(record)
	}, f.saveLogin(loginRecord{})
}

// JoinLogin takes up the login that another process has made.
func (f *Fetcher) JoinLogin() error {
	last, err := f.lastLogin()
	f.useLoginHeader(last.Header)
	return err
}

func (f *Fetcher) useLoginHeader(header http.Header) {
	for name, lines := range header {
		if !isHarmless(name) && name != "Content-Type" { // whatever it is called, it is a secret
			secret.AddHeader(http.Header{"Authorization": lines})
		}
	}
	f.setHeaders(header)
}

// OwnHeader returns the headers that the site's own hosts get, the login's among them.
func (f *Fetcher) OwnHeader() http.Header { return f.headers.Load().own }
