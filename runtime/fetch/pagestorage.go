package fetch

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"scrape/runtime/fetch/browser"
	"scrape/runtime/web/weburl"
)

// Apps store where their user is: the page of a list, a ticked filter. Were that the session's, a tab would begin where
// another had ended, or where it had itself before a kill. So what a page stores while a script is using it stays in its
// tab, unless it is a credential, or the calls turn out to be a login or a choice.

// heldStorage is the changes that are still a tab's own, by origin.
type heldStorage struct {
	mu      sync.Mutex
	changes map[string]browser.StorageChanges
}

// hasOwnAccount reports whether the request's options say who asks. Its page then shares nothing with later ones.
func (h *pageHost) hasOwnAccount() bool { return len(weburl.HeaderSecrets(h.opening.Header)) > 0 }

// Storage implements browser.Host.
func (h *pageHost) Storage(origin string) (browser.Storage, error) { return h.storage.of(origin) }

// ChangeStorage implements browser.Host.
func (h *pageHost) ChangeStorage(origin string, changes browser.StorageChanges) error {
	shared, err := h.storage.of(origin)
	if err != nil || h.hasOwnAccount() {
		return err
	}
	h.held.mu.Lock()
	if h.held.changes[origin] == nil {
		h.held.changes[origin] = browser.StorageChanges{}
	}
	maps.Copy(h.held.changes[origin], changes)
	h.held.mu.Unlock()
	changesToken := map[string]bool{}
	for key, value := range changes {
		if value != nil {
			h.effects.note(key, *value)
		}
		changesToken[key] = !slices.Equal(tokensIn(key, shared[key]), tokensIn(key, *cmp.Or(value, new(""))))
	}
	isBrowsing := h.effects.isBrowsing()
	return h.share(func(key string) bool {
		_, isNew := changes[key]
		return changesToken[key] || (isNew && !isBrowsing)
	})
}

// share gives the session the held changes of some keys.
func (h *pageHost) share(isWanted func(key string) bool) (err error) {
	h.held.mu.Lock()
	defer h.held.mu.Unlock()
	for origin, held := range h.held.changes {
		wanted := maps.Clone(held)
		maps.DeleteFunc(wanted, func(key string, _ *string) bool { return !isWanted(key) })
		maps.DeleteFunc(held, func(key string, _ *string) bool { return isWanted(key) })
		if len(wanted) > 0 {
			err = cmp.Or(err, h.storage.change(h.storageEpoch, origin, wanted))
		}
	}
	return err
}

// Share gives the session the words that the script has made the page store, or with isWhole, all that it has stored.
func (t *Tab) Share(isWhole bool) error {
	if t.host == nil {
		return nil
	}
	return t.host.share(func(key string) bool { return isWhole || t.host.effects.isEchoed(key) })
}
