package fetch

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"

	"scrape/cache"
	"scrape/cache/codec"
)

// Identity says who asks. login stands for the script's login, or is "". A session replaces all the rest.
func (c *Config) Identity(login string) string {
	var parts codec.Encoder
	parts.Text(c.Session)
	if c.Session == "" {
		parts.Header(c.Header)
		parts.Text(c.ownUserAgent())
		parts.Texts(c.proxyNames())
		parts.Text(login)
		for _, cookie := range c.Cookies {
			parts.Texts([]string{cookie.Domain, cookie.Path, cookie.Name, cookie.Value})
		}
	}
	sum := sha256.Sum256(parts)
	return hex.EncodeToString(sum[:16])
}

// ownUserAgent is "" for the program's, so that an upgrade keeps the cache.
func (c *Config) ownUserAgent() string {
	if regexp.MustCompile(`^scrape/[\d.]+$`).MatchString(c.UserAgent) {
		return ""
	}
	return c.UserAgent
}

func (c *Config) proxyNames() (names []string) {
	for _, proxy := range c.Proxies {
		names = append(names, proxy.String())
	}
	slices.Sort(names)
	return names
}

// openIdentity chooses the salt of the cache's keys, and the name of the jar. The first identity to come has neither,
// as format 1 had it for all, and so takes over what that stored.
func (f *Fetcher) openIdentity() error {
	if f.Session != "" {
		f.salt, f.jarName = f.Session, f.Session
		return f.Meta.PutMeta(saltMeta, f.salt, nil)
	}
	cacheOwner, err := f.Cache.Adopt(f.Identity)
	if err != nil {
		return err
	}
	jarOwner, err := f.Meta.Meta(jarOwnerMeta, "")
	if err == nil && jarOwner == nil {
		jarOwner = []byte(f.Identity)
		err = f.Meta.PutMeta(jarOwnerMeta, "", jarOwner)
	}
	if string(jarOwner) != f.Identity {
		f.jarName = "\x00" + f.Identity
	}
	if cacheOwner == f.Identity || err != nil {
		return err
	}
	f.salt = "\x00" + f.Identity
	return f.Meta.PutMeta(saltMeta, f.salt, nil)
}

// Derive returns a key that stands for another and for more.
func Derive(key cache.Key, more string) cache.Key {
	sum := sha256.Sum256(append(key[:], more...))
	return cache.Key(sum[:len(key)])
}

func salted(key, after cache.Key, salt string) cache.Key {
	if after != (cache.Key{}) {
		key = Derive(key, string(after[:]))
	}
	if salt != "" {
		key = Derive(key, salt)
	}
	return key
}

// keyOf returns a request's key in the cache: what is asked, after what, and by whom.
func (f *Fetcher) keyOf(request *Request) cache.Key {
	return salted(request.Key(), request.After, f.salt)
}

// notCached is an offline run's failure.
func (f *Fetcher) notCached(call *Call) error {
	f.saltsRead.Do(func() {
		f.allSalts = []string{""}
		_ = f.Meta.EachMeta(saltMeta, func(salt string, _ []byte) { f.allSalts = append(f.allSalts, salt) }) // they only explain
	})
	for _, salt := range f.allSalts {
		if _, found := f.Cache.Stamp(salted(call.Key(), call.After, salt)); found && salt != f.salt {
			return failure(Offline, call.URL, "cached only under another identity (headers, user_agent, proxies, cookies, login or session), and the run is offline")
		}
	}
	return failure(Offline, call.URL, "not in the cache, and the run is offline")
}

// HasOneIdentity reports whether no key in a site's cache is salted.
func HasOneIdentity(meta SiteMeta) bool {
	isAlone := true
	return meta.EachMeta(saltMeta, func(string, []byte) { isAlone = false }) == nil && isAlone
}
