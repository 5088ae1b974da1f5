package server

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"time"
)

const (
	sessionsFile = "sessions.json"
	sessionLife  = 30 * 24 * time.Hour
)

// sessions are the dashboard's sign-ins that have not ended. Each is known by its cookie's HMAC under the token, so
// the file admits nobody, and a new token ends them all.
type sessions struct {
	path, token string

	mu      sync.Mutex
	expires map[string]time.Time
}

// openSessions takes a file that cannot be read for none: people then sign in again.
func openSessions(dir, token string) *sessions {
	s := &sessions{path: filepath.Join(dir, sessionsFile), token: token}
	content, err := os.ReadFile(s.path)
	if err != nil || json.Unmarshal(content, &s.expires) != nil || s.expires == nil {
		s.expires = map[string]time.Time{}
	}
	return s
}

func (s *sessions) name(cookie string) string {
	mac := hmac.New(sha256.New, []byte(s.token))
	mac.Write([]byte(cookie))
	return hex.EncodeToString(mac.Sum(nil))
}

func (s *sessions) admits(cookie string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.expires[s.name(cookie)].After(time.Now())
}

// setEnd makes a session last until a time; the zero time ends it.
func (s *sessions) setEnd(cookie string, end time.Time) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.expires[s.name(cookie)] = end
	maps.DeleteFunc(s.expires, func(_ string, end time.Time) bool { return !end.After(time.Now()) })
	return replaceJSON(s.path, s.expires)
}
