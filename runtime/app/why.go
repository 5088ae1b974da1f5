package app

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/frontier"
	"scrape/runtime/engine/inspect"
	"scrape/runtime/engine/pagelog"
	"scrape/runtime/web/secret"
	"scrape/runtime/web/weburl"
)

// Explanation is what became of a URL in a run, in words. Its JSON form is the output of why --json.
type Explanation struct {
	URL string `json:"url"`
	// Outcome is handled, fetched, skipped, failed, queued or NeverSeen.
	Outcome string `json:"outcome"`
	Steps   []Step `json:"steps"`
	// Run is set even where there is none, with the site's name.
	Run *inspect.Status `json:"-"`
	// failing are the handlers whose last try at it has failed.
	failing []string
}

// NeverSeen is the Outcome of a URL that the run has not met.
const NeverSeen = "never seen"

// Step is one fact about a URL, under a word such as "linked", "attempt" or "item".
type Step struct {
	Label string `json:"label"`
	Text  string `json:"text"`
}

// Lines returns the explanation as a person reads it. They may hold a page's text.
func (e *Explanation) Lines() []string {
	lines := []string{e.URL + ": " + e.Outcome}
	for _, step := range e.Steps {
		lines = append(lines, fmt.Sprintf("  %-9s%s", step.Label, step.Text))
	}
	return lines
}

func (e *Explanation) add(label, format string, args ...any) {
	e.Steps = append(e.Steps, Step{label, secret.Mask(fmt.Sprintf(format, args...))})
}

// Why explains a URL in the run that a question chooses.
func (p Place) Why(script, address string, question inspect.Question) (*Explanation, error) {
	url, err := weburl.ParseTyped(address)
	if err != nil {
		return nil, err
	}
	e := &Explanation{URL: secret.Mask(url.String()), Outcome: NeverSeen, Run: &inspect.Status{}}
	question.Kind, question.Patterns = inspect.URLStory, []string{url.String()}
	name, err := p.Ask(script, question, func(answer inspect.Answer) error {
		e.URL, e.Run = secret.Mask(url.String()), answer.Status // the site has named more secrets by now
		e.tell(answer.Story, url)
		if answer.Obstacle != "" {
			e.add("next", "%s", answer.Obstacle)
		}
		return nil
	})
	e.Run.Site = name
	return e, err
}

func (e *Explanation) tell(story *pagelog.Story, asked *weburl.URL) {
	kind := map[bool]string{true: "trial", false: "run"}[e.Run.Trial]
	e.add("run", "the %s that began at %s, and is %s", kind, e.Run.Started.Local().Format(time.DateTime), e.Run.State)
	if story.IsEmpty() {
		e.tellNearest(story.Nearest)
		return
	}
	if secret.Mask(story.URL) != secret.Mask(asked.String()) {
		e.add("same as", "%s, which redirects there, or differs only in tracking parameters", story.URL)
	}
	for _, other := range story.RedirectedFrom {
		e.add("reached", "also by a redirect from %s", other)
	}
	for i, event := range story.Events {
		if story.Omitted > 0 && i == len(story.Events)/2 {
			e.add("…", "and %d more", story.Omitted)
		}
		e.tellEvent(event)
	}
	if len(story.Events) == 0 {
		e.Outcome = "fetched"
		e.add("reached", "in a tab of browse")
	} else if len(e.failing) > 0 {
		e.Outcome = "failed"
	}
	e.tellReadings(story)
	if e.Outcome == "queued" && e.Run.State == inspect.Finished {
		e.Outcome = "skipped"
		e.add("skipped", "a page limit (max_pages, max_pages_per_host, --limit or a sample's) ended the run before its turn")
	}
}

func (e *Explanation) tellNearest(urls []string) {
	for _, url := range urls {
		e.add("nearest", "%s", url)
	}
	switch {
	case len(urls) == 0 && e.Run.Pages > 0:
		e.add("next", "This run was made by a release that kept no record of its URLs. Run the script again.")
	case e.Run.State != inspect.Finished || e.Run.Queued > 0:
		e.add("next", "No page that the run has reached has led there, and it has not reached all.")
	default:
		e.add("next", "No follow, visit or fetch has named it. Ask why of the page that should link to it.")
	}
}

// cures say what has such links followed, where the reason does not.
var cures = map[string]string{frontier.SkipOffSite: " (list the host in the setting hosts to follow it)"}

func (e *Explanation) tellEvent(event pagelog.Event) {
	from := cmp.Or(event.From, "the script's start")
	switch event.Kind {
	case pagelog.Linked:
		if !slices.ContainsFunc(e.Steps, func(s Step) bool { return s.Label == "linked" && strings.HasSuffix(s.Text, " for "+event.Handler) }) {
			e.add("linked", "from %s, for %s", from, event.Handler)
		}
		if e.Outcome == NeverSeen || !e.has("attempt") {
			e.Outcome = "queued"
		}
	case pagelog.Dropped:
		e.add("skipped", "the link from %s: %s%s", from, event.Reason, cures[event.Reason])
		if e.Outcome == NeverSeen {
			e.Outcome = "skipped"
		}
	case pagelog.Attempted:
		e.tellAttempt(event)
	case pagelog.Handled:
		e.Outcome, e.failing = "handled", slices.DeleteFunc(e.failing, func(handler string) bool { return handler == event.Handler })
		e.add("handled", "by %s", event.Handler)
	case pagelog.Skipped:
		e.add("skipped", "%s%s", event.Reason, cures[event.Reason])
		if e.Outcome != "handled" {
			e.Outcome = "skipped"
		}
	case pagelog.Failed:
		e.failing = append(e.failing, event.Handler)
		e.add("failed", "%s", event.Reason)
	case pagelog.Absorbed:
		e.Outcome, e.failing = "failed", slices.DeleteFunc(e.failing, func(handler string) bool { return handler == event.Handler })
		e.add("failed", "%s; the hook failed has dealt with that", event.Reason)
	}
}

func (e *Explanation) has(label string) bool {
	return slices.ContainsFunc(e.Steps, func(s Step) bool { return s.Label == label })
}

func (e *Explanation) tellAttempt(event pagelog.Event) {
	a := event.Attempt
	parts := []string{cmp.Or(event.Reason, strings.TrimSpace(fmt.Sprint("HTTP ", a.Status, " ", http.StatusText(a.Status))))}
	if a.Method != http.MethodGet {
		parts[0] = a.Method + ": " + parts[0]
	}
	if a.Size > 0 {
		parts = append(parts, fmt.Sprint(a.Size, " bytes"))
	}
	if !a.FetchedAt.IsZero() {
		parts = append(parts, "from the cache, as of "+a.FetchedAt.Local().Format(time.DateTime))
	} else if a.Status != 0 {
		parts = append(parts, "from the site")
	}
	if a.IsInline {
		parts = append(parts, strings.TrimSuffix("asked for by "+cmp.Or(event.Handler, "the script")+" for "+event.From, " for "))
		if !e.has("linked") {
			e.Outcome = map[bool]string{true: "fetched", false: "failed"}[event.Reason == ""]
		}
	}
	e.add("attempt", "%s %s", event.At.Local().Format(time.TimeOnly), strings.Join(parts, ", "))
	if len(a.Redirects) > 0 {
		e.add("redirect", "to %s", strings.Join(a.Redirects, ", then to "))
	}
	if a.Detail != "" {
		e.add(map[bool]string{true: "rule", false: "body"}[a.Status == 0], "%s", a.Detail)
	}
}

func (e *Explanation) tellReadings(story *pagelog.Story) {
	count := 0
	var misses []pagelog.Tally
	for _, event := range story.Readings {
		count += event.Reading.Items
		for _, tally := range event.Reading.Selectors {
			if !slices.ContainsFunc(misses, func(t pagelog.Tally) bool { return t.SelectorUse == tally.SelectorUse }) {
				misses = append(misses, tally)
			}
		}
	}
	if count > 0 || e.Outcome == "handled" {
		e.add("items", "%d", count)
	}
	for _, item := range story.Items {
		const longest = 1000
		text := secret.MaskValues(string(output.ObjectOf(output.Datasets{}.InStream(item))))
		if runes := []rune(text); len(runes) > longest {
			text = string(runes[:longest]) + "…"
		}
		e.add("item", "%s", text)
	}
	if story.Repeats > 0 {
		e.add("dropped", "%d of the first %d, for a key that the run had", story.Repeats, story.Repeats+len(story.Items))
	}
	for _, miss := range misses {
		if miss.Misses == miss.Tries {
			e.add("no match", "%s found nothing", miss.SelectorUse)
		} else {
			e.add("no match", "%s found nothing in %d of %d tries", miss.SelectorUse, miss.Misses, miss.Tries)
		}
	}
}
