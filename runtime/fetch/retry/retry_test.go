package retry

import (
	"testing"
	"time"
)

func TestDelay(t *testing.T) {
	for attempt, base := range map[int]time.Duration{1: time.Second, 2: 2 * time.Second, 4: 8 * time.Second, 5000: time.Hour} {
		if wait := Default().Delay(attempt); wait < base || wait > min(base+time.Second, time.Hour) {
			t.Errorf("wait %d is %s, want %s and up to a second of jitter", attempt, wait, base)
		}
	}
}
