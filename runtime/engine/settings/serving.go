package settings

import (
	"errors"
	"fmt"
	"slices"
	"strings"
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
	// Outputs may hold placeholders, and paths from the scripts' folder.
	Outputs []output.Target
	// Changed is --changed, and alerts to what it finds.
	Changed bool
	Notify  []*weburl.URL
	// KeepRuns counts the records of past runs, and KeepOutputs their files, or is 0 for all of those.
	KeepRuns, KeepOutputs int
	KeepCache             time.Duration
	// KeepArgs counts the sets of arguments whose runs stay in any case. Every run acts on it.
	KeepArgs int
}

func (s *Serving) fields() option.Fields {
	return option.Fields{
		"schedule": option.To(&s.Schedule, schedule.Read),
		"output":   option.To(&s.Outputs, outputTargets),
		"changed":  option.To(&s.Changed, option.Bool),
		"notify":   option.To(&s.Notify, option.ListOf(webhook)),
		"keep": option.Fields{
			"runs":    option.To(&s.KeepRuns, option.AtLeast(1)),
			"args":    option.To(&s.KeepArgs, option.AtLeast(1)),
			"outputs": option.To(&s.KeepOutputs, option.AtLeast(1)),
			"cache":   option.To(&s.KeepCache, option.PositiveDuration),
		}.Apply,
	}
}

func outputTargets(v option.Value) ([]output.Target, error) {
	if typed, isTyped := v.(option.Typed); isTyped { // a name may hold commas, and begin with a placeholder
		v = string(typed)
	}
	targets, err := option.ListOf(outputTarget)(v)
	return slices.DeleteFunc(targets, func(t output.Target) bool { return t.To == "" }), err
}

// outputTarget reads a place, or a table with one. The empty place is no output.
func outputTarget(v option.Value) (target output.Target, err error) {
	if _, isTable := v.(option.Table); isTable {
		err = option.Fields{
			"to": option.To(&target.To, option.String), "table": option.To(&target.Table, option.String),
			"mode": option.To(&target.Mode, outputMode),
		}.Apply(v)
	} else if target.To, err = option.String(v); err != nil {
		err = option.Mismatch(v, `a file, a URL, or a table such as { to = "shop.db", mode = "append" }`)
	} else if target.To == "" {
		return target, nil
	}
	switch {
	case err != nil:
		return target, err
	case target.IsStdout():
		return target, errors.New("to must name a file or a database")
	case !target.IsURL() && output.FormatOf(target.To) == "":
		return target, fmt.Errorf("cannot tell the format of %s; end its name in .%s", target, strings.Join(output.Formats(), ", ."))
	}
	return target, target.Validate()
}

func outputMode(v option.Value) (output.Mode, error) {
	word, err := option.OneOf(v, "replace", string(output.Append), string(output.Upsert))
	if word == "replace" {
		return output.Replace, err
	}
	return output.Mode(word), err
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
