package fetch

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"

	"scrape/runtime/fetch/browser"
	"scrape/runtime/web/weburl"
)

// webStorage keeps an identity's localStorage and sessionStorage beside its cookies, as one record for each origin.
type webStorage struct {
	meta SiteMeta
	kind string

	mu sync.Mutex
	// epoch counts the times that it was cleared. A page that began before one of them has no say any more.
	epoch int
	// isUsed is known once isLookedAt.
	isUsed, isLookedAt bool
}

func (s *webStorage) of(origin string) (browser.Storage, error) {
	items := browser.Storage{}
	record, err := s.meta.Meta(s.kind, origin)
	if len(record) > 0 && err == nil {
		err = json.Unmarshal(record, &items)
	}
	return items, err
}

// save is called under the lock.
func (s *webStorage) save(origin string, items browser.Storage) error {
	if len(items) == 0 {
		return s.meta.PutMeta(s.kind, origin, nil)
	}
	s.isUsed = true
	record, _ := json.Marshal(items) // strings cannot fail
	return s.meta.PutMeta(s.kind, origin, record)
}

func (s *webStorage) presentEpoch() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.epoch
}

// change takes what a page has stored that began in an epoch.
func (s *webStorage) change(epoch int, origin string, changes browser.StorageChanges) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	items, err := s.of(origin)
	if err != nil || epoch != s.epoch {
		return err
	}
	items.Apply(changes)
	return s.save(origin, items)
}

// holdsAny errs towards true.
func (s *webStorage) holdsAny() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.isLookedAt {
		s.isLookedAt = s.meta.EachMeta(s.kind, func(_ string, record []byte) { s.isUsed = s.isUsed || len(record) > 0 }) == nil
	}
	return s.isUsed || !s.isLookedAt
}

// tokens returns those of all origins.
func (s *webStorage) tokens() (values []string) {
	_ = s.meta.EachMeta(s.kind, func(_ string, record []byte) { // a store that fails has failed the run
		var items browser.Storage
		_ = json.Unmarshal(record, &items) // it is ours
		for key, value := range items {
			values = append(values, tokensIn(key, value)...)
		}
	})
	return values
}

// tokensIn returns what may be credentials in a stored value: a JWT, and texts under a name that suggests a secret, also
// within JSON.
func tokensIn(name, value string) (tokens []string) {
	if isStorageKey(name) {
		_, name, _ = strings.Cut(name, ":")
	}
	if value != "" && (weburl.IsSecretName(name) || strings.HasPrefix(value, "eyJ")) {
		tokens = append(tokens, value)
	}
	var walk func(name string, nested any)
	walk = func(name string, nested any) {
		switch v := nested.(type) {
		case string: // apps keep JSON within JSON
			tokens = append(tokens, tokensIn(name, v)...)
		case []any:
			for _, member := range v {
				walk(name, member)
			}
		case map[string]any:
			for _, field := range slices.Sorted(maps.Keys(v)) {
				walk(field, v[field])
			}
		}
	}
	var nested any
	if json.Unmarshal([]byte(value), &nested) == nil {
		walk(name, nested)
	}
	return tokens
}

// drop removes the unwanted keys, which it is given with their CookieDomain.
func (s *webStorage) drop(unwanted func(domain, key string) bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var origins []string
	err := s.meta.EachMeta(s.kind, func(origin string, _ []byte) { origins = append(origins, origin) })
	for _, origin := range origins {
		items, readErr := s.of(origin)
		count, domain := len(items), CookieDomain(weburl.FromSerialized(origin+"/").Host)
		maps.DeleteFunc(items, func(key, _ string) bool { return unwanted(domain, key) })
		if err = cmp.Or(err, readErr); len(items) < count {
			err = cmp.Or(err, s.save(origin, items))
		}
	}
	return err
}

// remove drops some keys within a CookieDomain. The names may be those of cookies too.
func (s *webStorage) remove(domain string, names []string) error {
	if !slices.ContainsFunc(names, isStorageKey) {
		return nil
	}
	return s.drop(func(of, key string) bool { return of == domain && slices.Contains(names, key) })
}

func isStorageKey(name string) bool {
	return strings.HasPrefix(name, "local:") || strings.HasPrefix(name, "session:")
}

// forgetStorage ends the browser's part of a session on some CookieDomains, apart from the spared keys.
func (f *Fetcher) forgetStorage(isWithin func(domain string) bool, spared []string) error {
	f.storage.mu.Lock()
	f.storage.epoch++
	f.storage.mu.Unlock()
	if f.Browser != nil {
		f.Browser.Forget()
	}
	return f.storage.drop(func(domain, key string) bool { return isWithin(domain) && !slices.Contains(spared, key) })
}
