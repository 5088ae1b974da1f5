package weburl

import (
	"testing"

	"golang.org/x/text/encoding/charmap"

	. "scrape/runtime/testenv"
)

func TestCorpus(t *testing.T) {
	type urlCase struct {
		ID, Input string
		Base      *string
		Expected  *struct{ Href, Host, Pathname string }
	}
	for _, c := range Cases[urlCase](t, "url") {
		var base *URL
		var err error
		if c.Base != nil {
			base, err = Parse(*c.Base)
		}
		var got *URL
		if err == nil {
			got, err = Resolve(base, c.Input, nil)
		}
		Equal(t, "case "+c.ID+" fails", err != nil, c.Expected == nil)
		if err == nil && c.Expected != nil {
			Equal(t, "case "+c.ID, got.String(), c.Expected.Href)
			if got.IsHTTP() {
				Equal(t, "parts of case "+c.ID, got.Host+got.Path, c.Expected.Host+c.Expected.Pathname)
			}
		}
	}
}

func TestLinksFromPages(t *testing.T) {
	base := FromSerialized("http://example.com/d/p")
	for ref, want := range map[string]string{
		"/x\ny": "/xy", " ../a b ": "/a%20b", "/♥?c=€#€": "/%E2%99%A5?c=%A4", "?c=♥": "/d/p?c=%26%239829%3B", "/caf\xe9": "/caf%E9",
	} {
		got, err := Resolve(base, ref, charmap.ISO8859_15)
		Must(t, err)
		Equal(t, ref, got.Target(), want)
	}
}

func TestCanonical(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"/%7ea?b=2&a=%2f#x", "/~a?a=%2F&b=2", true}, {"/?a=1&a=2", "/?a=2&a=1", false}, {"/?c=1%262", "/?c=1&2", false},
		{"/a%2Fb", "/a/b", false}, {"/?a", "/?a=", false},
	} {
		Equal(t, c.a+" is "+c.b, FromSerialized("http://h"+c.a).Canonical() == FromSerialized("http://h"+c.b).Canonical(), c.same)
	}
}

func TestRedact(t *testing.T) {
	Equal(t, "message", Redact("for http://a:b@h/?keyword=k&access_token=t&api-key=x; more"), "for http://***@h/?keyword=k&access_token=***&api-key=***; more")
}

func FuzzPlainAgainstTheFullParser(f *testing.F) {
	for _, ref := range []string{"", "#", "?", "a/b?c#d", "../../x", "/a//b", "http://1.2.3.4:81/", "https://a-b.example/x;y"} {
		f.Add("http://example.com:8/a/b/c?q#f", ref)
	}
	f.Fuzz(func(t *testing.T, baseText, ref string) {
		base, _ := resolveAny(nil, baseText)
		if plain := resolvePlain(base, ref); plain != nil {
			full, err := resolveAny(base, ref)
			Must(t, err)
			Equal(t, "URL", *plain, *full)
			Equal(t, "canonical form is stable", FromSerialized(plain.Canonical()).Host, plain.Host)
		}
	})
}
