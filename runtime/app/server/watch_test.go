package server

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"scrape/runtime/engine"
	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/health"
	"scrape/runtime/engine/settings"
	"scrape/runtime/testenv"
)

// shop is a run's summary with so many items, of which some have a price.
func shop(items, priced int64, changes ...func(*engine.Summary)) *engine.Summary {
	summary := &engine.Summary{Report: health.Report{Fills: output.Fills{Items: items, Fields: []output.Fill{{Name: "price", Filled: priced}}}}}
	summary.Items = items
	for _, change := range changes {
		change(summary)
	}
	return summary
}

func withReviews(count int64) func(*engine.Summary) {
	return func(s *engine.Summary) {
		s.Datasets, s.Fills.Ensure("reviews").Items = s.Datasets.With("items", "reviews"), count
	}
}

func lostSelector(s *engine.Summary) {
	s.Doubts, s.HasLostSelector = []string{"in doubt: price is empty"}, true
}
func renamed(s *engine.Summary)    { s.Fills.Fields[0].Name = "prise" }
func failedPage(s *engine.Summary) { s.Failed = 1 }
func fewerItems(s *engine.Summary) { s.Doubts = []string{"in doubt: the items fell"} }

func TestOneAlertForEachChangeOfState(t *testing.T) {
	type step struct {
		script  string
		summary *engine.Summary
		times   int
	}
	healthy, drifted := step{"a", shop(100, 100), 1}, step{"a", shop(100, 0, lostSelector), 1}
	for name, c := range map[string]struct {
		steps  []step
		expect settings.Expectation
		want   string
	}{
		"time ends no doubt":                     {steps: []step{healthy, {"a", drifted.summary, 30}, healthy}, want: "2 drifted since 2; 32 recovered since 2"},
		"time ends no decline":                   {steps: []step{healthy, {"a", shop(10, 10), 30}, healthy}, want: "2 drifted since 2; 32 recovered since 2"},
		"an unrelated edit":                      {steps: []step{healthy, {"a", shop(100, 15), 1}, {"b", shop(100, 15), 2}}, want: "2 drifted since 2"},
		"a mend with a typo in the field's name": {steps: []step{healthy, drifted, {"b", shop(100, 0, renamed), 2}, {"c", shop(100, 100), 1}}, want: "2 drifted since 2; 5 recovered since 2"},
		"a failed page during a drift":           {steps: []step{healthy, drifted, {"a", shop(99, 0, lostSelector, failedPage), 1}, drifted}, want: "2 drifted since 2"},
		"a failed page during a decline":         {steps: []step{healthy, {"a", shop(100, 15), 1}, {"a", shop(99, 15, failedPage), 1}, {"a", shop(100, 15), 1}}, want: "2 drifted since 2"},
		"a drift where a page always fails":      {steps: []step{{"a", shop(99, 99, failedPage), 3}, {"a", shop(99, 15, failedPage), 3}}, want: "1 failed since 1; 4 drifted since 4"},
		"an outage where a page always fails":    {steps: []step{{"a", shop(99, 99, failedPage), 2}, {"a", shop(0, 0, failedPage, fewerItems), 2}}, want: "1 failed since 1; 3 failed since 1"},
		"an outage during a drift":               {steps: []step{healthy, drifted, {"a", shop(0, 0, failedPage, fewerItems), 1}, drifted}, want: "2 drifted since 2; 3 failed since 2; 4 drifted since 2"},
		"a field that is renamed":                {steps: []step{healthy, {"b", shop(100, 100, renamed), 2}}},
		"an edit at the time of a decline":       {steps: []step{healthy, {"b", shop(100, 15), 2}}, want: "2 drifted since 2"},
		"an edit, an outage and a decline":       {steps: []step{healthy, {"b", shop(0, 0, failedPage, fewerItems), 1}, {"b", shop(100, 15), 1}}, want: "2 failed since 2; 3 drifted since 3"},
		"a failed page during a fall":            {steps: []step{healthy, {"a", shop(40, 40), 1}, {"a", shop(39, 39, failedPage), 1}, {"a", shop(40, 40), 1}}, want: "2 drifted since 2"},
		"a dataset that empties":                 {steps: []step{{"a", shop(100, 100, withReviews(50)), 1}, {"a", shop(100, 100, withReviews(0)), 2}}, want: "2 drifted since 2"},
		"a dataset that an edit removes":         {steps: []step{{"a", shop(100, 100, withReviews(50)), 1}, {"b", shop(100, 100), 2}}},
		"an expect that allows for it":           {steps: []step{healthy, {"a", shop(10, 1), 2}}, expect: settings.Expectation{Items: new(5), Fields: map[string]float64{"price": 0}}},
	} {
		var w watch
		var alerts []string
		number := int64(0)
		for _, step := range c.steps {
			for range step.times {
				number++
				outcome, _ := w.judge(step.summary, step.script, settings.Datasets{"items": {Expect: c.expect}})
				if event := w.event(&Run{Number: number, Outcome: outcome, Finished: true, InDoubt: step.summary.InDoubt()}); event != "" {
					alerts = append(alerts, fmt.Sprint(number, " ", event, " since ", w.FirstBad))
				}
			}
		}
		testenv.Equal(t, name, strings.Join(alerts, "; "), c.want)
	}
}

func TestAlertSuitsChatServicesAndMentionsNobody(t *testing.T) {
	var body struct {
		Text, Content string
		Mentions      struct{ Parse json.RawMessage } `json:"allowed_mentions"`
	}
	const text, want = "hi @channel <@U1> <!here> [bank](http://x.test) ", "hi ＠channel ‹＠U1› ‹!here› [bank] (http://x.test) "
	testenv.Must(t, json.Unmarshal(bodyOf(Alert{Text: text + strings.Repeat("é", 3000)}), &body))
	testenv.Equal(t, "text", strings.TrimRight(body.Text, "é"), want)
	testenv.Equal(t, "content", strings.TrimRight(body.Content, "é"), want)
	testenv.Equal(t, "its length", utf8.RuneCountInString(body.Content), 2000)
	testenv.Equal(t, "mentions allowed", string(body.Mentions.Parse), "[]")
}
