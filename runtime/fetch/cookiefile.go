package fetch

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"scrape/runtime/web/charset"
	"scrape/runtime/web/weburl"
)

// ParseCookieFile reads a cookies.txt, as browsers' extensions, curl and wget write it.
func ParseCookieFile(content []byte) (cookies []Cookie, err error) {
	text := charset.Detect(content, "").Decode(content)
	if trimmed := strings.TrimSpace(text); strings.HasPrefix(trimmed, "[") || strings.HasPrefix(trimmed, "{") {
		return nil, errors.New("this is JSON; export the cookies in the Netscape format, as cookies.txt")
	}
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		line, httpOnly := strings.CutPrefix(strings.TrimLeft(line, " "), "#HttpOnly_")
		if strings.TrimSpace(line) == "" || line[0] == '#' {
			continue
		}
		fields := strings.Split(line, "\t")
		if len(fields) == 1 { // an editor has turned the tabs into spaces
			fields = strings.Fields(line)
		}
		var expires float64
		if len(fields) >= 6 {
			expires, err = strconv.ParseFloat("0"+strings.TrimPrefix(fields[4], "-1"), 64)
		}
		if len(fields) < 6 || err != nil || strings.ContainsFunc(strings.Join(fields, ""), isControl) {
			return nil, fmt.Errorf("line %d is not a cookie: want domain, subdomains, path, secure, expiry, name and value, between tabs", i+1)
		}
		cookie := Cookie{
			Domain: strings.ToLower(strings.TrimPrefix(fields[0], ".")), HostOnly: !strings.EqualFold(fields[1], "true"), Path: fields[2],
			Secure: strings.EqualFold(fields[3], "true"), HTTPOnly: httpOnly, Name: fields[5], Value: strings.TrimSpace(strings.Join(fields[6:], " ")),
		}
		cookie.Domain, _ = weburl.SplitHost(cookie.Domain)
		if expires > 0 {
			cookie.Expires = time.Unix(int64(min(expires, 1<<37)), 0)
		}
		cookies = append(cookies, cookie)
	}
	if len(cookies) == 0 {
		return nil, errors.New("it holds no cookie; export them again while logged in")
	}
	return cookies, nil
}

// importCookies adds the site's cookie file to the jar when it is new or has changed. Doing so at every run would
// undo the cookies that the site has renewed since.
func (f *Fetcher) importCookies() error {
	if len(f.Cookies) == 0 || f.Offline {
		return nil
	}
	sum := sha256.Sum256(fmt.Append(nil, f.Cookies))
	if imported, err := f.Meta.Meta(importMeta, f.jarName); err != nil || bytes.Equal(imported, sum[:]) {
		return err
	}
	expired := 0
	for _, cookie := range f.Cookies {
		if cookie.expired(time.Now()) {
			expired++
		} else if err := f.jar.refresh(&weburl.URL{Host: cookie.Domain}); err != nil {
			return err
		} else if err := f.jar.set(cookie); err != nil {
			return err
		}
	}
	f.Log.Info("imported the cookie file", "cookies", len(f.Cookies)-expired, "expired", expired)
	return f.Meta.PutMeta(importMeta, f.jarName, sum[:])
}
