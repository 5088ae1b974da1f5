package settings

import (
	"fmt"
	"regexp"
	"time"

	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/settings/option"
	"scrape/runtime/engine/settings/schedule"
	"scrape/runtime/web/weburl"
)

// Serving holds the settings that only serve acts on.
type Serving struct {
	// Schedule is nil for a site that runs only when asked to.
	Schedule *schedule.Schedule
	// Output is a path with placeholders, or "".
	Output string
	Notify []*weburl.URL
	// KeepRuns counts the records of past runs, and KeepOutputs their files, or is 0 for all of those.
	KeepRuns, KeepOutputs int
	KeepCache             time.Duration
	// KeepArgs counts the sets of arguments whose runs stay in any case. Every run acts on it.
	KeepArgs int
}

func (s *Serving) fields() option.Fields {
	return option.Fields{
		"schedule": option.To(&s.Schedule, schedule.Read),
		"output":   option.To(&s.Output, outputPattern),
		"notify":   option.To(&s.Notify, option.ListOf(webhook)),
		"keep": option.Fields{
			"runs":    option.To(&s.KeepRuns, option.AtLeast(1)),
			"args":    option.To(&s.KeepArgs, option.AtLeast(1)),
			"outputs": option.To(&s.KeepOutputs, option.AtLeast(1)),
			"cache":   option.To(&s.KeepCache, option.PositiveDuration),
		}.Apply,
	}
}

func outputPattern(v option.Value) (string, error) {
	path, err := option.String(v)
	if err != nil {
		return "", err
	}
	for _, placeholder := range regexp.MustCompile(`\{[^{}]*\}`).FindAllString(path, -1) {
		if placeholder != "{site}" && placeholder != "{date}" && placeholder != "{time}" {
			return "", fmt.Errorf("%s is unknown; a path may hold {site}, {date} and {time}", placeholder)
		}
	}
	return path, output.CheckExtension(path)
}

// webhook leaves the URL out of its error, since its path is often a secret.
func webhook(v option.Value) (*weburl.URL, error) {
	text, err := option.String(v)
	if err != nil {
		return nil, err
	}
	url, err := weburl.ParseHTTP(nil, text)
	if err != nil {
		return nil, option.Mismatch(option.Other("other text"), "an http or https URL")
	}
	return url, nil
}
