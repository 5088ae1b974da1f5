package inspect

import (
	"fmt"
	"strings"
	"time"

	"scrape/runtime/engine/deliver"
	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/health"
	"scrape/runtime/fetch"
	"scrape/runtime/fetch/polite"
	"scrape/runtime/store"
	"scrape/runtime/web/secret"
	"scrape/runtime/web/weburl"
)

// State is where a run stands.
type State string

// The states of a run. An unfinished one was stopped, and resumes.
const (
	NeverRun   State = "none"
	Running    State = "running"
	Unfinished State = "unfinished"
	Finished   State = "finished"
)

// Status describes a run. Its JSON form is the output of status --json.
type Status struct {
	Site     string            `json:"site"`
	State    State             `json:"state"`
	Trial    bool              `json:"trial"`
	Args     map[string]string `json:"args,omitempty"`
	Started  time.Time         `json:"started,omitzero"`
	Finished time.Time         `json:"finished,omitzero"`
	store.Totals
	// Datasets counts the items of each, in a finished run that has several.
	Datasets map[string]int64 `json:"datasets,omitempty"`
	Waits    []polite.Wait    `json:"waiting"`
	Failures []Failure        `json:"failures"`
	// Warnings are the signs of breakage that the run ended with.
	Warnings []string      `json:"warnings"`
	InDoubt  bool          `json:"in_doubt"`
	Verdict  store.Verdict `json:"-"`
	// Exported is when the run finished whose items are given in place of this one's, or zero.
	Exported time.Time `json:"-"`
	// Run and Delivery describe the run whose items are given.
	Run      output.Run     `json:"-"`
	Delivery deliver.Record `json:"-"`
}

// Failure is a failed page, or with no URL, the failure of the script as a whole.
type Failure struct {
	URL    string `json:"url,omitempty"`
	Reason string `json:"reason"`
}

// RemoteView is a run that processes on other machines may be working on.
type RemoteView interface {
	IsRunning() bool
	// Waits leaves out the routine ones.
	Waits() []polite.Wait
}

func (s *Service) status(run store.View, withFailures bool) (*Status, error) {
	info := run.Info()
	status := &Status{State: Unfinished, Trial: info.Trial, Args: map[string]string{}, Started: info.Started, Finished: info.Finished, Totals: run.Totals()}
	for name, value := range info.Args {
		status.Args[name] = secret.Mask(value)
		if weburl.IsSecretName(name) {
			status.Args[name] = "***"
		}
	}
	var err error
	remote, isRemote := run.(RemoteView)
	switch {
	case isRemote && info.Finished.IsZero():
		status.Waits = remote.Waits()
		if remote.IsRunning() {
			status.State = Running
		}
	case run == s.Live:
		status.State, status.Waits = Running, s.Waits()
	case info.Finished.IsZero():
		var gates polite.Gates
		err = fetch.RestoreTimings(s.Store, &gates)
		status.Waits = gates.Waits()
	default:
		status.State = Finished
		err = run.EachMeta(health.WarningMeta, func(_, lines string) {
			status.Warnings = strings.FieldsFunc(lines, func(r rune) bool { return r == '\n' })
		})
	}
	if err == nil {
		status.Verdict, err = health.VerdictOn(run)
		status.InDoubt = len(status.Verdict.Doubts) > 0
	}
	if err == nil {
		err = status.describeItems(run)
	}
	if err != nil || !withFailures {
		return status, err
	}
	return status, run.Failures(func(failure store.Failure) {
		status.Failures = append(status.Failures, Failure{secret.Mask(failure.URL), secret.Mask(failure.Cause)})
	})
}

// describeItems sets what is known of the items of a run.
func (s *Status) describeItems(run store.View) (err error) {
	s.Delivery, err = deliver.RecordOf(run)
	s.Run, s.Datasets = deliver.RunOf("", run.Info(), s.Delivery.Datasets), nil
	if s.Delivery.Datasets.AreSeveral() {
		s.Datasets = s.Delivery.Counts
	}
	return err
}

// DescribeWait returns text like "waiting until 14:32 (429)", with seconds for a near time and the day for a far one.
func DescribeWait(wait polite.Wait) string {
	layout := "15:04"
	if left := time.Until(wait.Until); left < 2*time.Minute {
		layout = time.TimeOnly
	} else if left > 20*time.Hour {
		layout = "Jan 2 15:04"
	}
	return fmt.Sprintf("waiting until %s (%s)", wait.Until.Format(layout), wait.Reason)
}
