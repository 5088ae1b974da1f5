package fetch

import (
	"cmp"
	"maps"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/publicsuffix"

	"scrape/cache/codec"
	"scrape/runtime/web/weburl"
)

// Cookie is a cookie as a browser keeps it: name and value are the server's bytes.
type Cookie struct {
	Name, Value  string
	Domain, Path string
	// HostOnly cookies are not sent to subdomains.
	HostOnly, Secure, HTTPOnly bool
	// Expires is zero for a session cookie.
	Expires time.Time
}

// Browsers' limits, which keep one site from growing the jar without bound.
const (
	maxCookieSize       = 4096
	maxCookiesPerDomain = 180
	maxCookieLife       = 400 * 24 * time.Hour
)

// jar holds cookies by domain, oldest first.
type jar struct {
	mu      sync.Mutex
	domains map[string][]Cookie
	// save is called, under the lock, with each domain that has changed.
	save func(domain string, record []byte) error
	// load is set where other processes share the jar, and changes counts this one's own.
	load    func(domains []string, visit func(domain string, record []byte)) error
	changes int
}

// ParseSetCookie reads a Set-Cookie header that url sent, by RFC 6265's rules for user agents.
func ParseSetCookie(line string, url *weburl.URL, now time.Time) (Cookie, bool) {
	host, _ := weburl.SplitHost(url.Host)
	pair, attributes, _ := strings.Cut(line, ";")
	name, value, named := strings.Cut(pair, "=")
	if !named {
		name, value = "", name
	}
	cookie := Cookie{
		Name: strings.Trim(name, " \t"), Value: strings.Trim(value, " \t"), Domain: host, HostOnly: true,
		Path: cmp.Or(url.Path[:max(0, strings.LastIndexByte(url.Path, '/'))], "/"),
	}
	hasMaxAge := false
	for attribute := range strings.SplitSeq(attributes, ";") {
		key, argument, _ := strings.Cut(attribute, "=")
		argument = strings.TrimSpace(argument)
		switch strings.ToLower(strings.TrimSpace(key)) {
		case "domain":
			if domain := strings.ToLower(strings.TrimPrefix(argument, ".")); domain != "" {
				cookie.Domain, cookie.HostOnly = domain, false
			}
		case "path":
			if strings.HasPrefix(argument, "/") {
				cookie.Path = argument
			}
		case "secure":
			cookie.Secure = true
		case "httponly":
			cookie.HTTPOnly = true
		case "max-age":
			if strings.Trim(strings.TrimPrefix(argument, "-"), "0123456789") != "" {
				continue
			}
			if seconds, err := strconv.ParseFloat(argument, 64); err == nil {
				life := max(-1, min(seconds, maxCookieLife.Seconds()))
				cookie.Expires, hasMaxAge = now.Add(time.Duration(life)*time.Second), true
			}
		case "expires":
			if expires, ok := parseCookieDate(argument); ok && !hasMaxAge {
				cookie.Expires = expires
			}
		}
	}
	if !cookie.HostOnly {
		if suffix, _ := publicsuffix.PublicSuffix(cookie.Domain); suffix == cookie.Domain || isAddress(host) {
			cookie.HostOnly = true
		}
	}
	size := len(cookie.Name) + len(cookie.Value)
	return cookie, size > 0 && size <= maxCookieSize && cookie.reaches(host) && !strings.ContainsFunc(pair, isControl)
}

func isControl(r rune) bool { return (r < ' ' && r != '\t') || r == 0x7f }

func isAddress(host string) bool {
	_, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return err == nil
}

// parseCookieDate finds a time, a day, a month and a year in any order and spelling of separators.
func parseCookieDate(text string) (time.Time, bool) {
	var clock time.Time
	hasClock, day, month, year := false, 0, 0, -1
	isDelimiter := func(r rune) bool { return strings.ContainsRune(" \t,-/\"", r) }
	for word := range strings.FieldsFuncSeq(text, isDelimiter) {
		number, notNumber := strconv.Atoi(word)
		if parsed, err := time.Parse("15:4:5", word); err == nil && !hasClock {
			clock, hasClock = parsed, true
		} else if parsed, err := time.Parse("Jan", word[:min(3, len(word))]); err == nil && month == 0 {
			month = int(parsed.Month())
		} else if notNumber == nil && len(word) <= 2 && day == 0 {
			day = number
		} else if notNumber == nil && len(word) <= 4 && year < 0 {
			year = number
		}
	}
	if !hasClock || day < 1 || day > 31 || month == 0 || year < 0 {
		return time.Time{}, false
	}
	if year < 70 {
		year += 2000
	} else if year < 100 {
		year += 1900
	}
	// A second past the epoch keeps the commonest date of deletion apart from "no expiry" in the stored form.
	expires := time.Date(year, time.Month(month), day, clock.Hour(), clock.Minute(), clock.Second(), 0, time.UTC)
	return time.Unix(max(1, expires.Unix()), 0), true
}

func (c Cookie) reaches(host string) bool {
	return host == c.Domain || (!c.HostOnly && strings.HasSuffix(host, "."+c.Domain))
}

func (c Cookie) expired(now time.Time) bool { return !c.Expires.IsZero() && !c.Expires.After(now) }

func (c Cookie) covers(path string) bool {
	rest, within := strings.CutPrefix(path, c.Path)
	return within && (rest == "" || rest[0] == '/' || strings.HasSuffix(c.Path, "/"))
}

// accept stores the cookies that a response sets.
func (j *jar) accept(url *weburl.URL, header http.Header) error {
	if header["Set-Cookie"] != nil {
		if err := j.refresh(url); err != nil {
			return err
		}
	}
	for _, line := range header["Set-Cookie"] {
		if cookie, ok := ParseSetCookie(line, url, time.Now()); ok {
			if err := j.set(cookie); err != nil {
				return err
			}
		}
	}
	return nil
}

func (j *jar) set(cookie Cookie) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	cookies := j.domains[cookie.Domain]
	i := slices.IndexFunc(cookies, func(c Cookie) bool {
		return c.Name == cookie.Name && c.Path == cookie.Path && c.HostOnly == cookie.HostOnly
	})
	switch {
	case i < 0:
		cookies = append(cookies, cookie)
	case cookies[i] == cookie:
		return nil
	default:
		cookies[i] = cookie
	}
	now := time.Now()
	cookies = slices.DeleteFunc(cookies, func(c Cookie) bool { return c.expired(now) })
	return j.replace(cookie.Domain, cookies[max(0, len(cookies)-maxCookiesPerDomain):])
}

// replace is called under the lock.
func (j *jar) replace(domain string, cookies []Cookie) error {
	j.domains[domain] = cookies
	j.changes++
	var record codec.Encoder
	for _, c := range cookies {
		record.Text(c.Name)
		record.Text(c.Value)
		record.Text(c.Path)
		record.Bool(c.HostOnly)
		record.Bool(c.Secure)
		record.Bool(c.HTTPOnly)
		record.Time(c.Expires)
	}
	return j.save(domain, record)
}

// refresh reads a shared jar's cookies for a URL anew. It holds the lock while it waits only if it has been overtaken.
func (j *jar) refresh(url *weburl.URL) error {
	if j.load == nil {
		return nil
	}
	var domains []string
	host, _ := weburl.SplitHost(url.Host)
	for domain, more := host, true; more; _, domain, more = strings.Cut(domain, ".") {
		domains = append(domains, domain)
	}
	records := map[string][]byte{}
	read := func() error { return j.load(domains, func(domain string, record []byte) { records[domain] = record }) }
	j.mu.Lock()
	changes := j.changes
	j.mu.Unlock()
	err := read()
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.changes != changes {
		err = read()
	}
	for domain, record := range records {
		delete(j.domains, domain)
		j.restore(domain, record)
	}
	return err
}

// restore loads a record that save was given.
func (j *jar) restore(domain string, record []byte) {
	for in := codec.NewDecoder(record); in.More(); {
		j.domains[domain] = append(j.domains[domain], Cookie{
			Domain: domain, Name: in.Text(), Value: in.Text(), Path: in.Text(),
			HostOnly: in.Bool(), Secure: in.Bool(), HTTPOnly: in.Bool(), Expires: in.Time(),
		})
	}
}

// header returns the Cookie header for url. The request's own cookies replace the jar's of the same name.
func (j *jar) header(url *weburl.URL, own string) string {
	host, _ := weburl.SplitHost(url.Host)
	secure := url.Scheme == "https" || isLoopbackName(host)
	var chosen []Cookie
	now := time.Now()
	j.mu.Lock()
	for domain, more := host, len(j.domains) > 0; more; _, domain, more = strings.Cut(domain, ".") {
		for _, c := range j.domains[domain] {
			if c.reaches(host) && c.covers(url.Path) && !c.expired(now) && (secure || !c.Secure) {
				chosen = append(chosen, c)
			}
		}
	}
	j.mu.Unlock()
	if len(chosen) == 0 {
		return own
	}
	slices.SortStableFunc(chosen, func(a, b Cookie) int { return len(b.Path) - len(a.Path) })
	var pairs []string
	ownPairs := ";" + strings.ReplaceAll(own, " ", "")
	for _, c := range chosen {
		if c.Name == "" {
			pairs = append(pairs, c.Value)
		} else if !strings.Contains(ownPairs, ";"+c.Name+"=") {
			pairs = append(pairs, c.Name+"="+c.Value)
		}
	}
	if own != "" {
		pairs = append(pairs, own)
	}
	return strings.Join(pairs, "; ")
}

// ofHost returns the live cookies that reach a URL's host, whatever their path.
func (j *jar) ofHost(url *weburl.URL) (cookies []Cookie) {
	host, _ := weburl.SplitHost(url.Host)
	j.mu.Lock()
	defer j.mu.Unlock()
	for domain, more := host, true; more; _, domain, more = strings.Cut(domain, ".") {
		for _, c := range j.domains[domain] {
			if c.reaches(host) && !c.expired(time.Now()) {
				cookies = append(cookies, c)
			}
		}
	}
	return cookies
}

// isLoopbackName reports whether browsers treat plain HTTP to host as secure.
func isLoopbackName(host string) bool {
	if host == "localhost" || host == "[::1]" {
		return true
	}
	return strings.HasPrefix(host, "127.") && isAddress(host)
}

// CookieValues returns the values of all the cookies in the jar, and the tokens in the browser's storage, so that they
// can be kept out of what is shared.
func (f *Fetcher) CookieValues() (values []string) {
	for _, c := range f.jar.all() {
		values = append(values, c.Value)
	}
	return append(values, f.storage.tokens()...)
}

func (j *jar) all() []Cookie {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Concat(slices.Collect(maps.Values(j.domains))...)
}
