package runtime

import (
	"fmt"
	"regexp"
	"time"

	"scrape/runtime/output"
	"scrape/runtime/schedule"
	"scrape/runtime/setting"
	"scrape/runtime/weburl"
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
}

func (s *Serving) fields() setting.Fields {
	return setting.Fields{
		"schedule": setting.To(&s.Schedule, schedule.Read),
		"output":   setting.To(&s.Output, outputPattern),
		"notify":   setting.To(&s.Notify, setting.ListOf(webhook)),
		"keep": setting.Fields{
			"runs":    setting.To(&s.KeepRuns, setting.AtLeast(1)),
			"outputs": setting.To(&s.KeepOutputs, setting.AtLeast(1)),
			"cache":   setting.To(&s.KeepCache, setting.PositiveDuration),
		}.Apply,
	}
}

func outputPattern(v setting.Value) (string, error) {
	path, err := setting.String(v)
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
func webhook(v setting.Value) (*weburl.URL, error) {
	text, err := setting.String(v)
	if err != nil {
		return nil, err
	}
	url, err := weburl.ParseHTTP(nil, text)
	if err != nil {
		return nil, setting.Mismatch(setting.Other("other text"), "an http or https URL")
	}
	return url, nil
}
