package fetch

import (
	"bytes"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/net/publicsuffix"

	"scrape/cache"
	"scrape/runtime/web/weburl"
)

// impersonalCookies begin the names of those that CDNs, load balancers and analytics set on any site.
var impersonalCookies = []string{
	"__cf_bm", "__cflb", "_cfuvid", "AWSALB", "AWSELB", "ARRAffinity", "BIGipServer", "ak_bmsc", "bm_", "_abck", "incap_ses_", "visid_incap_",
	"nlbi_", "_ga_", "_gid", "_fbp",
}

// isPersonal reports whether a cookie of that name may stand for a person or a choice.
func isPersonal(name string) bool {
	return name != "_ga" && !slices.ContainsFunc(impersonalCookies, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// noteCookies adds one hop of a request to what its entry says of cookies.
func noteCookies(use *cache.Cookies, request *Request, h *hop, got *answer) {
	noteValue := func(value string) {
		const shortestToken = 16
		if len(value) >= shortestToken && !slices.Contains(use.InLinks, value) &&
			(bytes.Contains(got.body, []byte("="+value)) || strings.Contains(h.url.Target()+got.header.Get("Location"), "="+value)) {
			use.InLinks = append(use.InLinks, value)
		}
	}
	for pair := range strings.SplitSeq(got.sentCookies, "; ") {
		if name, value, _ := strings.Cut(pair, "="); pair != "" && isPersonal(name) {
			use.WereSent = true
			noteValue(value)
		}
	}
	onRedirects := slices.Clip(use.Set)
	for _, line := range got.header["Set-Cookie"] {
		cookie, isValid := ParseSetCookie(line, h.url, time.Now())
		if !isValid || !isPersonal(cookie.Name) {
			continue
		}
		use.Set = append(use.Set, cookie.Name)
		if echoes(cookie, request) {
			use.Echoed = append(use.Echoed, cookie.Name+"="+cookie.Value)
		}
		noteValue(cookie.Value)
	}
	isElsewhere := strings.TrimSuffix(h.url.Path, "/") != strings.TrimSuffix(request.URL.Path, "/")
	use.OnRedirect = isElsewhere && slices.ContainsFunc(onRedirects, func(name string) bool {
		return !slices.Contains(use.Set[len(onRedirects):], name)
	})
}

// acknowledgements are the words of a reply that says no more than that a request has worked.
var acknowledgements = strings.Fields("ok success successful saved updated done")

// IsReceipt reports whether a response has no contents of its own, so that its request was made for its effect even
// if the script reads it: it is where a redirect that set a cookie has led, or it only acknowledges the request.
func (r *Response) IsReceipt() bool {
	const longest = 100
	if r.Cookies.OnRedirect || len(r.Body) > longest {
		return r.Cookies.OnRedirect
	}
	wordsOf := func(text string) []string {
		return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	}
	asked := wordsOf(r.Request.URL.Target() + " " + string(r.Request.Body[:min(len(r.Request.Body), longest)]))
	known := slices.Concat(acknowledgements, asked, strings.Fields("status result message error code true false null 0 1 200"))
	words := wordsOf(string(r.Body))
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(acknowledgements, word) }) &&
		!slices.ContainsFunc(words, func(word string) bool { return !slices.Contains(known, word) })
}

// echoes reports whether a cookie's value is a word of the request, as USD is of /set/USD. A number or a "true" is
// that by chance, unless it has the same name too.
func echoes(cookie Cookie, request *Request) bool {
	const longestBody = 4 << 10
	asked := strings.ToLower(weburl.UnescapeForm(request.URL.Target() + "&" + string(request.Body[:min(len(request.Body), longestBody)])))
	value := strings.ToLower(weburl.Unescape(strings.Trim(cookie.Value, `"`)))
	words := strings.FieldsFunc(asked, func(r rune) bool { return strings.ContainsRune(`/?&="`, r) })
	at := slices.Index(words, value)
	isTelling := len(value) > 1 && strings.ContainsFunc(value, unicode.IsLetter) && value != "true" && value != "false"
	return at >= 0 && (isTelling || (at > 0 && words[at-1] == strings.ToLower(cookie.Name)))
}

// CookieUse returns the part that cookies had in a response. Of a format 1 entry, only its last headers are known, and
// only what they show for certain counts: the pages after it were stored with no regard to it.
func (r *Response) CookieUse() cache.Cookies {
	use := r.Cookies
	if !use.Any() && r.Header["Set-Cookie"] != nil {
		noteCookies(&use, r.Request, &hop{url: r.Final}, &answer{header: r.Header, body: r.Body})
		if len(use.Echoed) == 0 {
			use.Set = nil
		}
	}
	return use
}

// CookieDomain returns the widest domain that a host's cookies can reach.
func CookieDomain(host string) string {
	name, _ := weburl.SplitHost(host)
	if domain, err := publicsuffix.EffectiveTLDPlusOne(name); err == nil && !isAddress(name) {
		return domain
	}
	return name
}

// ForgetCookies removes those of some names within a CookieDomain, or with "*" among the names, all. Those named in kept
// stay, and what the cookie file has brought. A name may also be the key of a browser.Storage.
func (f *Fetcher) ForgetCookies(domain string, names, kept []string) error {
	if len(names) == 0 {
		return nil
	}
	if err := f.storage.remove(domain, slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(kept, name) })); err != nil {
		return err
	}
	return f.dropCookies(func(c Cookie) bool {
		return (slices.Contains(names, c.Name) || slices.Contains(names, "*")) && !slices.Contains(kept, c.Name) &&
			CookieDomain(c.Domain) == domain && !f.isImported(c)
	})
}

// HasCookie reports whether the jar holds a live cookie of that name for a URL's host.
func (f *Fetcher) HasCookie(url *weburl.URL, name string) (bool, error) {
	err := f.jar.refresh(url)
	return slices.ContainsFunc(f.jar.ofHost(url), func(c Cookie) bool { return c.Name == name }), err
}

func (f *Fetcher) isImported(c Cookie) bool {
	return slices.ContainsFunc(f.Cookies, func(imported Cookie) bool { return imported.place() == c.place() })
}

// JarName tells the identity's jar from the site's others.
func (f *Fetcher) JarName() string { return f.jarName }

func (f *Fetcher) jarMeta() string { return cookieMeta + weburl.Escape(f.jarName) }

func (f *Fetcher) dropCookies(unwanted func(Cookie) bool) error {
	j := &f.jar
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.load != nil { // other processes have domains that this one has not read
		clear(j.domains)
		if err := f.Meta.EachMeta(f.jarMeta(), j.restore); err != nil {
			return err
		}
	}
	for domain, cookies := range j.domains {
		if slices.ContainsFunc(cookies, unwanted) {
			if err := j.replace(domain, slices.DeleteFunc(cookies, unwanted)); err != nil {
				return err
			}
		}
	}
	return nil
}
