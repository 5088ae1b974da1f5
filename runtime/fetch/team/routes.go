package team

import (
	"encoding/hex"
	"io"
	"net/http"
	"time"

	"scrape/cache"
	"scrape/cache/codec"
	"scrape/cache/kv"
)

// The bodies are entries in the cache's stored form, whose version is in the path.
const (
	routePrefix  = "/api/cache/v1/"
	runEndHeader = "Scrape-Run-End"
)

// AddRoutes serves the store. The caller guards access.
func (s *Store) AddRoutes(mux *http.ServeMux) {
	route := func(pattern string, handle func(http.ResponseWriter, *http.Request, cache.Key)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if key, err := hex.DecodeString(r.PathValue("key")); err != nil || len(key) != len(cache.Key{}) {
				http.Error(w, "a key is 32 hexadecimal digits", http.StatusBadRequest)
			} else {
				handle(w, r, cache.Key(key))
			}
		})
	}
	route("GET "+routePrefix+"{key}", s.serveEntry)
	route("POST "+routePrefix+"{key}/claim", s.serveEntry)
	route("PUT "+routePrefix+"{key}", s.takeEntry)
	route("DELETE "+routePrefix+"{key}/claim", func(w http.ResponseWriter, r *http.Request, key cache.Key) {
		s.Release(r.Context(), key)
		w.WriteHeader(http.StatusNoContent)
	})
}

func (s *Store) serveEntry(w http.ResponseWriter, r *http.Request, key cache.Key) {
	after, _ := time.Parse(time.RFC3339Nano, r.URL.Query().Get("after")) // without it, any age will do
	ask := s.Get
	if r.Method == http.MethodPost {
		ask = s.Claim
	}
	entry, runEnd := ask(r.Context(), key, after)
	if entry == nil {
		w.WriteHeader(http.StatusNoContent)
		return
	}
	var record codec.Encoder
	entry.Encode(&record)
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set(runEndHeader, runEnd.Format(time.RFC3339Nano))
	_, _ = w.Write(record) // the client has gone
}

func (s *Store) takeEntry(w http.ResponseWriter, r *http.Request, key cache.Key) {
	entry, err := readEntry(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	} else if err := s.put(r.Context(), key, entry); err != nil {
		http.Error(w, err.Error(), http.StatusInsufficientStorage)
	} else {
		w.WriteHeader(http.StatusNoContent)
	}
}

func readEntry(body io.Reader) (*cache.Entry, error) {
	record, err := io.ReadAll(io.LimitReader(body, kv.MaxValue))
	if err != nil {
		return nil, err
	}
	return cache.DecodeEntry(codec.NewDecoder(record))
}
