// Package team is the cache that a server shares: its store, its routes, and their client.
package team

import (
	"context"
	"log/slog"
	"maps"
	"sync"
	"time"

	"scrape/cache"
)

// claimLife bounds how long one who is fetching a page holds up the others that want it.
const claimLife = 20 * time.Second

// Store is the server's side. It implements fetch.Shared for the server's own runs.
type Store struct {
	Cache *cache.Cache
	Log   *slog.Logger

	mu     sync.Mutex
	claims map[cache.Key]claim
}

type claim struct {
	ended   chan struct{}
	expires time.Time
}

// Get implements fetch.Shared.
func (s *Store) Get(_ context.Context, key cache.Key, after time.Time) (*cache.Entry, time.Time) {
	if stamp, found := s.Cache.Stamp(key); !found || !stamp.FetchedAt.After(after) {
		return nil, time.Time{}
	}
	entry, _, err := s.Cache.Get(key)
	if entry == nil || err != nil || entry.IsPrivate() {
		return nil, time.Time{}
	}
	return entry, s.Cache.RunEnd(entry.Stamp)
}

// Claim implements fetch.Shared.
func (s *Store) Claim(ctx context.Context, key cache.Key, after time.Time) (*cache.Entry, time.Time) {
	ctx, cancel := context.WithTimeout(ctx, claimLife)
	defer cancel()
	held, isOwn := s.take(key)
	if !isOwn {
		if entry, runEnd := s.Get(ctx, key, after); entry != nil {
			return entry, runEnd
		}
		select {
		case <-held.ended:
		case <-time.After(time.Until(held.expires)):
		case <-ctx.Done():
		}
	}
	entry, runEnd := s.Get(ctx, key, after)
	if entry != nil && isOwn {
		s.Release(ctx, key)
	}
	return entry, runEnd
}

func (s *Store) take(key cache.Key) (held claim, isOwn bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	held = s.claims[key]
	if time.Now().Before(held.expires) {
		return held, false
	} else if s.claims == nil {
		s.claims = map[cache.Key]claim{}
	}
	s.claims[key] = claim{make(chan struct{}), time.Now().Add(claimLife)}
	return s.claims[key], true
}

// Release implements fetch.Shared.
func (s *Store) Release(_ context.Context, key cache.Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if held, isHeld := s.claims[key]; isHeld {
		close(held.ended)
		delete(s.claims, key)
	}
}

// Put implements fetch.Shared.
func (s *Store) Put(ctx context.Context, key cache.Key, entry *cache.Entry) {
	if err := s.put(ctx, key, entry); err != nil {
		s.Log.Warn("a page is not stored in the team cache", "error", err.Error())
	}
}

func (s *Store) put(ctx context.Context, key cache.Key, entry *cache.Entry) error {
	defer s.Release(ctx, key)
	if entry.IsPrivate() {
		return nil
	}
	if now := time.Now(); entry.FetchedAt.After(now) { // a clock that is ahead would keep it fresh, and in place
		entry.FetchedAt = now
	}
	if ended := s.Cache.RunEnd(cache.Stamp{Run: entry.Run}); entry.FetchedAt.Sub(ended) > time.Second {
		if err := s.Cache.ExtendRun(entry.Run, entry.FetchedAt); err != nil {
			return err
		}
	}
	return s.Cache.Put(key, entry)
}

// DropExpiredClaims forgets those of clients that have died.
func (s *Store) DropExpiredClaims() {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.claims, func(_ cache.Key, held claim) bool { return time.Now().After(held.expires) })
}
