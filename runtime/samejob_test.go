package runtime

import (
	"io"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/store"
	. "scrape/runtime/testenv"
)

// formedScript has only a text.
type formedScript struct {
	Script
	text string
}

func (s formedScript) Sources() map[string]string { return map[string]string{MainSource: s.text} }

// noteStore has only notes.
type noteStore struct {
	store.Store
	notes map[string][]byte
}

func (s noteStore) Meta(kind, name string) ([]byte, error) { return s.notes[kind+name], nil }

func (s noteStore) PutMeta(kind, name string, value []byte) error {
	s.notes[kind+name] = value
	return nil
}

// formedRun has only its script's text.
type formedRun struct {
	store.Run
	text string
}

func (r formedRun) EachMeta(kind string, visit func(name, value string)) error {
	if kind == sourceFacts {
		visit(MainSource, r.text)
	}
	return nil
}

func TestTheSameJobAgainWantsTodaysData(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		site := &Site{store: noteStore{notes: map[string][]byte{}}}
		type change func(*engine, *store.Info, *Summary)
		// run returns which cached pages a run takes.
		run := func(after time.Duration, text string, changes ...change) string {
			time.Sleep(after)
			var log strings.Builder
			e := &engine{run: formedRun{text: text}, process: &process{
				Options: &Options{Site: site, Log: slog.New(slog.NewTextHandler(&log, nil)), Output: output.Target{Stdout: io.Discard}},
				script:  formedScript{text: text}, settings: DefaultSettings(""),
			}}
			info, summary := store.Info{Started: time.Now()}, &Summary{}
			for _, apply := range changes {
				apply(e, &info, summary)
			}
			if Must(t, e.chooseFreshness(&info)); !info.Trial {
				Must(t, e.saveJob(summary))
			}
			Equal(t, "it names the alternatives", strings.Contains(log.String(), "--offline"), e.settings.MaxAge == nil)
			if info.Refresh {
				return "none"
			} else if !info.StaleBefore.IsZero() {
				return time.Since(info.StaleBefore).String()
			}
			return "usual"
		}
		Equal(t, "the first", run(0, "a"), "usual")
		Equal(t, "again at once", run(time.Minute, "a"), "usual")
		Equal(t, "again later", run(time.Minute, "a"), "2m0s")
		Equal(t, "and again at once", run(time.Second, "a"), "2m0s")
		Equal(t, "a trial", run(time.Hour, "a", func(_ *engine, info *store.Info, _ *Summary) { info.Trial = true }), "usual")
		Equal(t, "with max_age", run(time.Hour, "a", func(e *engine, _ *store.Info, _ *Summary) { Must(t, e.settings.Override("cache.max_age=1d")) }), "usual")
		Equal(t, "an edit", run(time.Hour, "b"), "usual")
		Equal(t, "other arguments", run(time.Hour, "b", func(e *engine, _ *store.Info, _ *Summary) { e.Args = map[string]string{"a": "1"} }), "usual")
		Equal(t, "another format", run(time.Hour, "b", func(e *engine, _ *store.Info, _ *Summary) { e.Output.File = "items.csv" }), "usual")
		inDoubt := func(_ *engine, _ *store.Info, summary *Summary) { summary.Doubts = []string{"why"} }
		run(time.Hour, "b", inDoubt)
		Equal(t, "after a doubt", run(time.Second, "b", inDoubt), "none")
		Equal(t, "an edit after a doubt", run(time.Second, "c"), "usual")
	})
}
