package inspect

import (
	"regexp"
	"slices"
	"strings"

	"scrape/cache"
	"scrape/runtime/fetch"
	"scrape/runtime/web/secret"
	"scrape/runtime/web/weburl"
)

// matcher returns the test of a URL against one pattern. A pattern with no "*" is a URL in any spelling, or as
// it is listed, with its secrets hidden.
func matcher(pattern string) func(url string) bool {
	if strings.Contains(pattern, "*") {
		return regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "")), `\*`, ".*") + "$").MatchString
	}
	wanted, err := weburl.Parse(pattern)
	return func(url string) bool {
		return err == nil && weburl.FromSerialized(url).Canonical() == wanted.Canonical()
	}
}

// eachMatch visits the pages that were asked for at, or redirected to, a URL that matches. A host's robots.txt
// is visited only by a pattern that names it.
func (s *Service) eachMatch(patterns []string, visit func(cache.Listing) error) error {
	var tests []func(string) bool
	for _, pattern := range patterns {
		tests = append(tests, matcher(pattern))
	}
	namesRobots := slices.ContainsFunc(patterns, func(pattern string) bool { return strings.HasSuffix(pattern, "robots.txt") })
	return s.Cache.Each(func(l cache.Listing) error {
		matches := len(tests) == 0 || slices.ContainsFunc(tests, func(test func(string) bool) bool { return test(l.URL) || test(l.FinalURL) })
		if !matches || l.Method == fetch.KindMethod || (l.Method == fetch.RobotsMethod && !namesRobots) {
			return nil
		}
		return visit(l)
	})
}

func listed(l cache.Listing) Answer {
	l.URL, l.FinalURL = secret.MaskValues(l.URL), secret.MaskValues(l.FinalURL)
	return Answer{Listing: &l}
}

func (s *Service) matches(patterns []string) (found []cache.Listing, err error) {
	err = s.eachMatch(patterns, func(l cache.Listing) error {
		found = append(found, l)
		return nil
	})
	return found, err
}

func (s *Service) show(patterns []string, send func(Answer) error) error {
	if url, err := weburl.Parse(patterns[0]); err == nil && fetch.HasOneIdentity(s.Store) { // the usual request needs no search
		if entry, direct, _ := s.Cache.Get(fetch.Get(url).Key()); entry != nil && direct {
			return send(Answer{Entry: entry})
		}
	}
	found, err := s.matches(patterns)
	if err != nil || len(found) == 0 {
		return err
	}
	entry, _, err := s.Cache.Get(slices.MaxFunc(found, func(a, b cache.Listing) int { return a.FetchedAt.Compare(b.FetchedAt) }).Key)
	if err != nil {
		return err
	}
	return send(Answer{Entry: entry})
}

func (s *Service) dump(patterns []string, send func(Answer) error) error {
	var keys []cache.Key
	if len(patterns) == 0 {
		patterns = []string{"*", "*/robots.txt"}
	}
	if err := s.eachMatch(patterns, func(l cache.Listing) error {
		keys = append(keys, l.Key)
		return nil
	}); err != nil {
		return err
	}
	for _, key := range keys {
		entry, direct, err := s.Cache.Get(key)
		if err == nil && direct { // a live run may have removed it
			maskEntry(entry)
			err = send(Answer{Entry: entry})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// maskEntry hides the secrets in all but the body. It is done here since the process that asks may not know them.
func maskEntry(entry *cache.Entry) {
	mask := func(address string) string {
		url := weburl.FromSerialized(address)
		return url.Origin() + secret.Mask(url.Target())
	}
	entry.URL = mask(entry.URL)
	for i, address := range entry.Redirects {
		entry.Redirects[i] = mask(address)
	}
	for name, values := range entry.Header {
		for i, value := range values {
			values[i] = secret.Mask(value)
		}
		if weburl.IsSecretName(name) {
			delete(entry.Header, name)
		}
	}
}

func (s *Service) remove(patterns []string, send func(Answer) error) error {
	found, err := s.matches(patterns)
	for _, l := range found {
		if err == nil {
			err = s.Cache.Delete(l.Key)
		}
		if err == nil {
			err = send(listed(l))
		}
	}
	return err
}

func (s *Service) prune(q Question, send func(Answer) error) error {
	if q.SparesUnfinished {
		views, err := s.Store.Views()
		if err != nil {
			return err
		}
		for _, view := range views {
			if info := view.Info(); info.Finished.IsZero() && !info.Trial {
				q.Policy.Spared = append(q.Policy.Spared, info.CacheRun)
			}
		}
	}
	pruned, err := s.Cache.Prune(q.Policy)
	if err != nil {
		return err
	}
	return send(Answer{Pruned: &pruned})
}
