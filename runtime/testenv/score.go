package testenv

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"reflect"
	"testing"
	"time"
)

// Tally counts the cases of a corpus that come out right, and times them.
type Tally struct {
	Right, Cases int
	Stopwatch
}

// Stopwatch is the time that some calls have taken.
type Stopwatch struct {
	calls int
	spent time.Duration
}

// Timed adds a call to a tally's time.
func Timed[T any](tally *Tally, call func() T) T {
	defer func(begun time.Time) { tally.calls, tally.spent = tally.calls+1, tally.spent+time.Since(begun) }(time.Now())
	return call()
}

// Each returns the mean time of the calls.
func (tally *Stopwatch) Each() time.Duration {
	return (tally.spent / time.Duration(max(1, tally.calls))).Round(100 * time.Nanosecond)
}

// Add counts a case, and describes it through Miss if it is wrong.
func (tally *Tally) Add(t testing.TB, isRight bool, description ...any) {
	t.Helper()
	tally.Cases++
	if isRight {
		tally.Right++
	} else {
		Miss(t, description...)
	}
}

// Report prints the share that is right, which must reach floor.
func (tally *Tally) Report(t testing.TB, name string, floor float64) {
	t.Helper()
	Score(t, name, float64(tally.Right)/float64(tally.Cases), floor, fmt.Sprintf("%d of %d, %s each", tally.Right, tally.Cases, tally.Each()))
}

// Miss describes a case that is wrong, under SCRAPE_MISSES=1.
func Miss(t testing.TB, description ...any) {
	t.Helper()
	if os.Getenv("SCRAPE_MISSES") == "1" && len(description) > 0 {
		t.Log(description...)
	}
}

// Score prints a score, which must reach floor.
func Score(t testing.TB, name string, score, floor float64, details string) {
	t.Helper()
	t.Logf("%-34s %.3f  %s", name, score, details)
	if !(score >= floor) {
		t.Errorf("%s is below its floor of %.3f", name, floor)
	}
}

// HeldOut reports whether a site is among the third whose pages are scored but never studied, so that their score
// foretells that of unseen sites. Their misses must not be shown.
func HeldOut(site string) bool { return crc32.ChecksumIEEE([]byte(site))%3 == 0 }

// F1 counts a classifier's answers.
type F1 struct{ True, False, Missed int }

// Add counts one thing that was given or wanted.
func (f *F1) Add(given, wanted, same bool) {
	switch {
	case given && wanted && same:
		f.True++
		return
	case given:
		f.False++
	}
	if wanted {
		f.Missed++
	}
}

// Report prints the F1, which must reach floor.
func (f *F1) Report(t testing.TB, name string, floor float64, each time.Duration) {
	t.Helper()
	Score(t, name, 2*float64(f.True)/float64(2*f.True+f.False+f.Missed), floor,
		fmt.Sprintf("%d right, %d false, %d missed, %s a page", f.True, f.False, f.Missed, each))
}

// SameJSON reports whether two texts hold the same value.
func SameJSON(t testing.TB, a, b string) bool {
	t.Helper()
	var first, second any
	Must(t, errors.Join(json.Unmarshal([]byte(a), &first), json.Unmarshal([]byte(cmp.Or(b, "null")), &second)))
	return reflect.DeepEqual(first, second)
}
