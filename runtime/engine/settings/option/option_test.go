package option

import (
	"testing"
	"time"

	"scrape/runtime/fetch/retry"
	"scrape/runtime/testenv"
)

func TestSpans(t *testing.T) {
	for text, want := range map[Typed]retry.Span{
		"1.5": retry.Exactly(1500 * time.Millisecond), "1h 30m": retry.Exactly(90 * time.Minute), "7D": retry.Exactly(168 * time.Hour),
		"1,3": {Min: time.Second, Max: 3 * time.Second}, `{"250ms", 1}`: {Min: time.Second / 4, Max: time.Second},
	} {
		got, err := Span(text)
		testenv.Must(t, err)
		testenv.Equal(t, string(text), got, want)
	}
	for _, bad := range []Value{Typed(""), Typed("-1"), Typed("3,1"), Typed("5 parsecs"), Typed("nan"), true, nil, List{1.0, 2.0, 3.0}} {
		if _, err := Span(bad); err == nil {
			t.Errorf("%v is taken as a span", bad)
		}
	}
}

func FuzzTyped(f *testing.F) {
	f.Add("{1h30m, 2d}")
	f.Add("64MB")
	f.Fuzz(func(t *testing.T, text string) {
		if span, err := Span(Typed(text)); err == nil {
			testenv.Equal(t, "a span in order", span.Min >= 0 && span.Draw() >= span.Min, true)
		}
		if size, err := Size(Typed(text)); err == nil {
			testenv.Equal(t, "a positive size", size > 0, true)
		}
	})
}
