package team

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"scrape/cache"
	. "scrape/runtime/testenv"
)

func newStore(t *testing.T) *Store {
	shared, err := cache.Open(t.TempDir())
	Must(t, err)
	t.Cleanup(func() { Must(t, shared.Close()) })
	return &Store{Cache: shared, Log: slog.New(slog.DiscardHandler)}
}

func page(body string, header http.Header) *cache.Entry {
	return &cache.Entry{Stamp: cache.Stamp{FetchedAt: time.Now()}, Method: "GET", URL: "http://shop.test/", Status: 200, Header: header, Body: []byte(body)}
}

func bodyOf(entry *cache.Entry, _ time.Time) string {
	if entry == nil {
		return "none"
	}
	return string(entry.Body)
}

func TestClaimHoldsOthersUntilItEnds(t *testing.T) {
	key := cache.Key{1}
	for want, end := range map[string]func(*Store){
		"fetched after 3s": func(s *Store) { s.Put(t.Context(), key, page("fetched", nil)) },
		"none after 3s":    func(s *Store) { s.Release(t.Context(), key) },
		"none after 20s":   func(*Store) {},
	} {
		synctest.Test(t, func(t *testing.T) {
			s, begun := newStore(t), time.Now()
			Equal(t, "the first claim", bodyOf(s.Claim(t.Context(), key, time.Time{})), "none")
			time.AfterFunc(3*time.Second, func() { end(s) })
			Equal(t, "the second", bodyOf(s.Claim(t.Context(), key, time.Time{}))+" after "+time.Since(begun).String(), want)
		})
	}
}

func TestClientGetsOnlyNewerPublicPages(t *testing.T) {
	mux := http.NewServeMux()
	newStore(t).AddRoutes(mux)
	server := httptest.NewServer(mux)
	defer server.Close()
	client, err := NewClient(server.URL, "", slog.New(slog.DiscardHandler))
	Must(t, err)
	ctx, public, private := t.Context(), cache.Key{1}, cache.Key{2}
	client.Put(ctx, public, page("public", nil))
	client.Put(ctx, private, page("private", http.Header{"Cache-Control": {"private"}}))
	Equal(t, "a public page", bodyOf(client.Get(ctx, public, time.Time{})), "public")
	Equal(t, "a page no newer than one's own", bodyOf(client.Get(ctx, public, time.Now())), "none")
	Equal(t, "a private page", bodyOf(client.Get(ctx, private, time.Time{})), "none")
}
