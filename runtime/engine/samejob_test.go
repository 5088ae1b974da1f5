package engine

import (
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/script"
	"scrape/runtime/engine/settings"
	"scrape/runtime/engine/site"
	"scrape/runtime/store"
	. "scrape/runtime/testenv"
)

// formedScript has only a text.
type formedScript struct {
	treeScript
	script.NoFiles
	text string
}

func (s formedScript) Files() script.Files { return s }

func (s formedScript) Sources() map[string]string {
	return map[string]string{script.MainSource: s.text}
}

// metaStore has only SiteMeta.
type metaStore struct {
	store.Store
	records map[string][]byte
}

func (s metaStore) Meta(kind, name string) ([]byte, error) { return s.records[kind+name], nil }

func (s metaStore) PutMeta(kind, name string, value []byte) error {
	s.records[kind+name] = value
	return nil
}

// formedRun has only its script's text.
type formedRun struct {
	store.Run
	text string
}

func (r formedRun) EachMeta(kind string, visit func(name, value string)) error {
	if kind == script.SourceMeta {
		visit(script.MainSource, r.text)
	}
	return nil
}

func TestTheSameJobAgainWantsTodaysData(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		folder := &site.Site{Store: metaStore{records: map[string][]byte{}}}
		type change func(*Options, *settings.Settings, *Summary)
		// run returns which cached pages a run takes.
		run := func(after time.Duration, text string, changes ...change) string {
			time.Sleep(after)
			var log strings.Builder
			opts := &Options{Site: folder, Log: slog.New(slog.NewTextHandler(&log, nil))}
			own, summary := settings.Default(""), &Summary{}
			for _, apply := range changes {
				apply(opts, own, summary)
			}
			s := formedScript{treeScript: treeScript{settings: own}, text: text}
			r := newRunner(s, opts, newPlan(s, opts))
			r.run = formedRun{text: text}
			info := r.newSpec().Info
			Must(t, r.chooseFreshness(&info))
			if !info.Trial {
				Must(t, r.saveJob(summary))
			}
			Equal(t, "it names the alternatives", strings.Contains(log.String(), "--offline"), own.MaxAge == nil)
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
		Equal(t, "a trial", run(time.Hour, "a", func(opts *Options, _ *settings.Settings, _ *Summary) { opts.Limit = 1 }), "usual")
		Equal(t, "with max_age", run(time.Hour, "a", func(_ *Options, own *settings.Settings, _ *Summary) { Must(t, own.Override("cache.max_age=1d")) }), "usual")
		Equal(t, "an edit", run(time.Hour, "b"), "usual")
		Equal(t, "other arguments", run(time.Hour, "b", func(opts *Options, _ *settings.Settings, _ *Summary) { opts.Args = map[string]string{"a": "1"} }), "usual")
		Equal(t, "another format", run(time.Hour, "b", func(opts *Options, _ *settings.Settings, _ *Summary) {
			opts.Outputs = []output.Target{{To: "items.csv"}}
		}), "usual")
		inDoubt := func(_ *Options, _ *settings.Settings, summary *Summary) { summary.Doubts = []string{"why"} }
		run(time.Hour, "b", inDoubt)
		Equal(t, "after a doubt", run(time.Second, "b", inDoubt), "none")
		Equal(t, "an edit after a doubt", run(time.Second, "c"), "usual")
	})
}
